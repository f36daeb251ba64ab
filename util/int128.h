/* Signed 128-bit integers. One holds any signed or unsigned 64-bit number, and sums of them. */
#ifndef UTIL_INT128_H
#define UTIL_INT128_H

#include <stdbool.h>

#include "util/memory.h"
#include "util/uint128.h"

/* In two's complement. */
struct int128 {
	uint64_t low;
	int64_t high;
};

static inline struct int128 int128_of(int64_t number)
{
	return (struct int128){ number, number < 0 ? -1 : 0 };
}

static inline struct int128 int128_add(struct int128 a, struct int128 b)
{
	uint64_t low = a.low + b.low;

	return (struct int128){ low, (int64_t)((uint64_t)a.high + b.high + (low < a.low)) };
}

static inline struct int128 int128_negate(struct int128 a)
{
	return int128_add((struct int128){ ~a.low, ~a.high }, int128_of(1));
}

static inline int int128_compare(struct int128 a, struct int128 b)
{
	return a.high == b.high ? ORDER(a.low, b.low) : ORDER(a.high, b.high);
}

/* Whether it is an int64_t or a uint64_t. */
static inline bool int128_fits_64_bits(struct int128 a)
{
	return a.high == 0 || (a.high == -1 && a.low >> 63);
}

static inline struct uint128 int128_magnitude(struct int128 a)
{
	a = a.high < 0 ? int128_negate(a) : a;
	return (struct uint128){ a.low, a.high };
}

static inline struct int128 int128_signed(struct uint128 magnitude, bool is_negative)
{
	struct int128 a = { magnitude.low, (int64_t)magnitude.high };

	return is_negative ? int128_negate(a) : a;
}

/* A fits in 64 bits, and FACTOR is not negative. */
static inline struct int128 int128_multiply(struct int128 a, int64_t factor)
{
	return int128_signed(uint128_multiply(int128_magnitude(a).low, factor), a.high < 0);
}

/* A / DIVISOR to the nearest whole number, with halves away from zero. DIVISOR is above 0. */
static inline struct int128 int128_ratio(struct int128 a, int64_t divisor)
{
	struct uint128 raised = uint128_add(int128_magnitude(a), (struct uint128){ divisor / 2 });
	uint64_t remainder;

	return int128_signed(uint128_divide(raised, divisor, &remainder), a.high < 0);
}

/* Reads "12", "-2" or "0x1f" from *AT up to END, and moves *AT. False unless it fits in 64 bits. */
bool int128_scan(const char **at, const char *end, struct int128 *ret);

#endif
