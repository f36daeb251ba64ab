/* Writes protobuf's wire format. A message is made on its own, and then added to its parent. */
#ifndef FORMATS_EXPORT_PROTOBUF_H
#define FORMATS_EXPORT_PROTOBUF_H

#include "util/text.h"

static inline void proto_varint(struct text *to, uint64_t number)
{
	const size_t longest = 10;

	VECTOR_RESERVE(to, longest + 1);

	char *at = to->at + to->count;

	for (; number >= 0x80; number >>= 7)
		*at++ = (char)(number | 0x80);
	*at++ = (char)number;
	to->count = at - to->at;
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
