/* Writes protobuf's wire format. */
#ifndef FORMATS_EXPORT_PROTOBUF_H
#define FORMATS_EXPORT_PROTOBUF_H

#include "util/text.h"

static inline char *put_varint(char *to, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		*to++ = (char)(number | 0x80);
	*to = (char)number;
	return to + 1;
}

/* A field's tag, and the number that follows it. */
static inline void proto_tagged(struct text *to, uint64_t tag, uint64_t number)
{
	const size_t longest_varint = 10;

	VECTOR_RESERVE(to, 2 * longest_varint + 1);
	to->count = put_varint(put_varint(to->at + to->count, tag), number) - to->at;
}

/* A negative int32 or int64 is its 64 bits. */
static inline void proto_number(struct text *to, uint32_t field, uint64_t number)
{
	proto_tagged(to, (uint64_t)field << 3, number);
}

static inline void proto_bytes(struct text *to, uint32_t field, const char *bytes, size_t size)
{
	proto_tagged(to, (uint64_t)field << 3 | 2, size);
	VECTOR_RESERVE(to, size + 1);
	memcpy(to->at + to->count, bytes ?: "", size);
	to->count += size;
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

/* In place of that, for a short message: its fields follow in TO, and then proto_close(). */
static inline size_t proto_open(struct text *to, uint32_t field)
{
	proto_tagged(to, (uint64_t)field << 3 | 2, 0);
	return to->count;
}

/* START is what proto_open() gave, which has left one byte for the size. */
static inline void proto_close(struct text *to, size_t start)
{
	size_t size = to->count - start, more = 0;

	while (size >> 7 * (more + 1))
		more++;
	if (more) {
		VECTOR_RESERVE(to, more + 1);
		memmove(to->at + start + more, to->at + start, size);
		to->count += more;
	}
	put_varint(to->at + start - 1, size);
}

#endif
