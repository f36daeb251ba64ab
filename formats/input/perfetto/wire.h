/* Reads protobuf's wire format in place. Nothing here can leave the bytes that it is given. */
#ifndef FORMATS_INPUT_PERFETTO_WIRE_H
#define FORMATS_INPUT_PERFETTO_WIRE_H

#include "util/bytes.h"
#include "util/memory.h"

#define VARINT_MAX_SIZE 10

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2, /* text, a message, or a packed array */
	WIRE_FIXED32 = 5,
};

/* A field's number and type as the file has them, so that a `case` checks both. */
#define NUMBER_TAG(number) ((number) << 3 | WIRE_VARINT)
#define BYTES_TAG(number) ((number) << 3 | WIRE_BYTES)

/* The bytes of a message that are still to be read. */
struct wire {
	const uint8_t *at, *end;
};

struct wire_field {
	uint32_t tag;
	uint64_t value; /* the number, or the length of the bytes */
	struct wire bytes; /* empty for a number */
};

static inline size_t wire_size(struct wire wire)
{
	return wire.end - wire.at;
}

/*
 * These two have no branch on a number's length, and may read all of their 8 and 4 bytes at AT.
 * They give the count of bytes that the number has, which is one too many if it does not end there.
 */
ALWAYS_INLINE size_t varint_in_8(const uint8_t *at, uint64_t *ret)
{
	uint64_t word = load_u64(at, false), last = ~word & 0x8080808080808080;

	word &= last ^ (last - 1);
	word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
	word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
	*ret = (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
	return last ? (size_t)__builtin_ctzll(last) / 8 + 1 : 9;
}

ALWAYS_INLINE size_t varint_in_4(const uint8_t *at, uint32_t *ret)
{
	uint32_t word = load_u32(at, false), last = ~word & 0x80808080;

	word &= last ^ (last - 1);
	word = (word & 0x007f007f) | (word & 0x7f007f00) >> 1;
	*ret = (word & 0x3fff) | (word & 0x3fff0000) >> 2;
	return last ? (size_t)__builtin_ctz(last) / 8 + 1 : 5;
}

ALWAYS_INLINE bool wire_varint(struct wire *wire, uint64_t *ret)
{
	const uint8_t *at = wire->at;
	size_t left = wire->end - at;

	if (__builtin_expect(left && *at < 0x80, 1)) {
		*ret = *wire->at++;
		return true;
	}

	size_t size = left >= 8 ? varint_in_8(at, ret) : 9;

	if (size <= 8) {
		wire->at += size;
		return true;
	}
	*ret = 0;
	for (size_t i = 0; i < MIN(left, VARINT_MAX_SIZE); i++) {
		*ret |= (uint64_t)(at[i] & 0x7f) << 7 * i;
		if (at[i] < 0x80) {
			wire->at += i + 1;
			return true;
		}
	}
	return false;
}

/* Reads a field's tag and its number or length, and stops before its bytes. */
ALWAYS_INLINE bool wire_header(struct wire *wire, struct wire_field *field)
{
	uint64_t tag;

	if (!wire_varint(wire, &tag) || tag < NUMBER_TAG(1) || tag > UINT32_MAX)
		return false;
	field->tag = tag;
	if ((tag & 7) == WIRE_VARINT || (tag & 7) == WIRE_BYTES)
		return wire_varint(wire, &field->value);

	size_t size = (tag & 7) == WIRE_FIXED64 ? 8 : (tag & 7) == WIRE_FIXED32 ? 4 : 0;

	if (!size || size > wire_size(*wire))
		return false;
	field->value = load_unsigned(wire->at, size, false);
	wire->at += size;
	return true;
}

/* False at the end, and before a malformed field, which wire_size() then shows to be left. */
ALWAYS_INLINE bool wire_next(struct wire *wire, struct wire_field *field)
{
	struct wire rest = *wire;

	if (!wire_header(&rest, field))
		return false;
	field->bytes.at = rest.at;
	if ((field->tag & 7) == WIRE_BYTES) {
		if (field->value > wire_size(rest))
			return false;
		rest.at += field->value;
	}
	field->bytes.end = wire->at = rest.at;
	return true;
}

/* Goes through the fields of MESSAGE, as far as they are well formed. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define WIRE_EACH(field, message)                                                           \
	for (struct wire field##_rest = (message); field##_rest.at; field##_rest.at = NULL) \
		for (struct wire_field field; wire_next(&field##_rest, &field);)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The first field with TAG. If there is none, its value is 0 and its bytes are empty. */
static inline struct wire_field wire_find(struct wire message, uint32_t tag)
{
	WIRE_EACH(field, message) {
		if (field.tag == tag)
			return field;
	}
	return (struct wire_field){ 0 };
}

static inline uint64_t wire_number(struct wire message, uint32_t number)
{
	return wire_find(message, NUMBER_TAG(number)).value;
}

static inline struct wire wire_bytes(struct wire message, uint32_t number)
{
	return wire_find(message, BYTES_TAG(number)).bytes;
}

#endif
