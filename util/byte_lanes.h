/*
 * Looks at eight bytes of text at once, as the lanes of one word, with the first byte lowest. That
 * needs no instructions of any one processor, and no loop whose end it would have to guess.
 */
#ifndef UTIL_BYTE_LANES_H
#define UTIL_BYTE_LANES_H

#include "util/bytes.h"
#include "util/memory.h"

#define EACH_LANE(byte) (0x0101010101010101U * (uint8_t)(byte))

ALWAYS_INLINE uint64_t lanes_at(const char *text)
{
	return load_u64(text, false);
}

/* The compiler makes SSE2 or NEON of these where it can, and plain words elsewhere. */
typedef uint8_t sixteen_bytes __attribute__((vector_size(16)));
typedef uint64_t two_words __attribute__((vector_size(16)));

#define SIXTEEN_AT(text)                               \
	({                                             \
		sixteen_bytes loaded;                  \
		memcpy(&loaded, text, sizeof(loaded)); \
		loaded;                                \
	})

#define SIXTEEN_ARE_ZERO(bytes) (!(((two_words)(bytes))[0] | ((two_words)(bytes))[1]))

/* The top bit of each lane that is no decimal digit. It is right up to the first of those. */
ALWAYS_INLINE uint64_t lanes_not_digits(uint64_t word)
{
	uint64_t values = word ^ EACH_LANE('0');

	return ((values + EACH_LANE(0x80 - 10)) | values) & EACH_LANE(0x80);
}

/* How many decimal digits WORD starts with. */
ALWAYS_INLINE size_t lanes_digit_count(uint64_t word)
{
	return lanes_not_digits(word) ? __builtin_ctzll(lanes_not_digits(word)) / 8 : 8;
}

/* The number that the first COUNT lanes spell, from 1 to 8. Neighbours are joined three times. */
ALWAYS_INLINE uint32_t lanes_number(uint64_t word, size_t count)
{
	word = word << 8 * (8 - count) & EACH_LANE(0x0f);
	word = word * (1 + (10 << 8)) >> 8 & 0x00ff00ff00ff00ff;
	word = word * (1 + (100 << 16)) >> 16 & 0x0000ffff0000ffff;
	return word * (1 + (10000ULL << 32)) >> 32;
}

#endif
