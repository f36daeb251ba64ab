/* Unsigned 128-bit arithmetic, which compilers for 32-bit machines do not offer. */
#ifndef UTIL_UINT128_H
#define UTIL_UINT128_H

#include <stdint.h>

struct uint128 {
	uint64_t low, high;
};

static inline struct uint128 uint128_add(struct uint128 a, struct uint128 b)
{
	uint64_t low = a.low + b.low;

	return (struct uint128){ low, a.high + b.high + (low < a.low) };
}

static inline struct uint128 uint128_multiply(uint64_t a, uint64_t b)
{
	uint64_t a0 = (uint32_t)a, a1 = a >> 32, b0 = (uint32_t)b, b1 = b >> 32;
	uint64_t lower = a1 * b0 + (a0 * b0 >> 32), upper = a0 * b1 + (uint32_t)lower;

	return (struct uint128){ a * b, a1 * b1 + (lower >> 32) + (upper >> 32) };
}

/* BITS is below 64. */
static inline struct uint128 uint128_shift_right(struct uint128 a, unsigned int bits)
{
	return bits ? (struct uint128){ a.low >> bits | a.high << (64 - bits), a.high >> bits } : a;
}

/* DIVISOR is from 1 to INT64_MAX. */
static inline struct uint128 uint128_divide(struct uint128 a, uint64_t divisor, uint64_t *remainder)
{
	if (!a.high) {
		*remainder = a.low % divisor;
		return (struct uint128){ a.low / divisor, 0 };
	}

	struct uint128 quotient = { 0, a.high / divisor };

	*remainder = a.high % divisor;
	for (int bit = 63; bit >= 0; bit--) {
		*remainder = *remainder << 1 | (a.low >> bit & 1);
		if (*remainder >= divisor) {
			*remainder -= divisor;
			quotient.low |= 1ULL << bit;
		}
	}
	return quotient;
}

/* A / DIVISOR to the nearest whole number, halves up; INT64_MAX if it is larger. */
static inline int64_t uint128_ratio(struct uint128 a, uint64_t divisor)
{
	uint64_t remainder;
	struct uint128 quotient = uint128_divide(uint128_add(a, (struct uint128){ divisor / 2, 0 }),
						 divisor, &remainder);

	return quotient.high || quotient.low > INT64_MAX ? INT64_MAX : (int64_t)quotient.low;
}

#endif
