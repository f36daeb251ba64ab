/* Writes protobuf's wire format. A message is made on its own, and then added to its parent. */
#ifndef FORMATS_EXPORT_PROTOBUF_H
#define FORMATS_EXPORT_PROTOBUF_H

#include "util/spill.h"
#include "util/text.h"

static inline void proto_varint(struct text *to, uint64_t number)
{
	VECTOR_RESERVE(to, SPILL_NUMBER_ROOM + 1);
	to->count = (char *)spill_encode((uint8_t *)to->at + to->count, number) - to->at;
}

/* A negative int32 or int64 is its 64 bits. */
static inline void proto_number(struct text *to, uint32_t field, uint64_t number)
{
	proto_varint(to, (uint64_t)field << 3);
	proto_varint(to, number);
}

static inline void proto_bytes(struct text *to, uint32_t field, const char *bytes, size_t size)
{
	proto_varint(to, (uint64_t)field << 3 | 2);
	proto_varint(to, size);
	text_add(to, bytes ?: "", size);
}

/* TEXT may be NULL, for no field. */
static inline void proto_string(struct text *to, uint32_t field, const char *text)
{
	if (text)
		proto_bytes(to, field, text, strlen(text));
}

/* Empties MESSAGE, for the next one. */
static inline void proto_message(struct text *to, uint32_t field, struct text *message)
{
	proto_bytes(to, field, message->at, message->count);
	message->count = 0;
}

#endif
