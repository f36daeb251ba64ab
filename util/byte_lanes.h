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

/* A mask: the top bit of each lane that is 0. */
ALWAYS_INLINE uint64_t lanes_zero(uint64_t word)
{
	return ~(((word & EACH_LANE(0x7f)) + EACH_LANE(0x7f)) | word | EACH_LANE(0x7f));
}

/* Such a mask as eight bits. */
ALWAYS_INLINE uint32_t lanes_bits(uint64_t mask)
{
	return mask * 0x0002040810204081 >> 56;
}

/* A bit for each of the 8 * WORDS bytes at TEXT that is BYTE. WORDS is at most 4. */
ALWAYS_INLINE uint32_t lanes_find(const char *text, size_t words, char byte)
{
	uint32_t bits = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < words; i++)
		bits |= lanes_bits(lanes_zero(lanes_at(text + 8 * i) ^ EACH_LANE(byte))) << 8 * i;
	return bits;
}

/* WORD with only its first COUNT lanes, which may be any number up to 8. */
ALWAYS_INLINE uint64_t lanes_first(uint64_t word, size_t count)
{
	return word & ~(UINT64_MAX << 4 * count << 4 * count);
}

/* How many decimal digits WORD starts with. */
ALWAYS_INLINE size_t lanes_digit_count(uint64_t word)
{
	uint64_t values = word ^ EACH_LANE('0');
	uint64_t others = ((values + EACH_LANE(0x80 - 10)) | values) & EACH_LANE(0x80);

	return others ? __builtin_ctzll(others) / 8 : 8;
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
