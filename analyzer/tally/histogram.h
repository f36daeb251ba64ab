/* The bins of a histogram. They are numbered in the order of their values, with 0 in bin 0. */
#ifndef ANALYZER_TALLY_HISTOGRAM_H
#define ANALYZER_TALLY_HISTOGRAM_H

#include "util/int128.h"

/* Of a linear histogram, for each key value. Empty bins do not count. */
#define BINS_MAX 50000
/* In place of the number of a linear bin that lies too far out to have one. */
#define BIN_TOO_FAR INT64_MAX

/*
 * With a WIDTH, bin N holds from N times it to below N + 1 times it. With 0, bin N holds from
 * 2^(N-1) to below 2^N. The negative bins mirror that from -1 down. VALUE fits in 64 bits.
 */
static inline int64_t bin_of_value(struct int128 value, int64_t width)
{
	uint64_t size = value.high < 0 ? ~value.low : value.low;
	uint64_t steps = width ? size / (uint64_t)width : size ? 64U - __builtin_clzll(size) : 0;

	if (steps >= INT64_MAX / 2)
		return BIN_TOO_FAR;
	return value.high < 0 ? -1 - (int64_t)steps : (int64_t)steps;
}

/* The lowest value of BIN. For the bin above the highest, that does not fit in 64 bits. */
static inline struct int128 bin_floor(int64_t bin, int64_t width)
{
	int64_t bits = llabs(bin);

	if (width)
		return int128_multiply(int128_of(bin), width);
	if (bits > 64)
		return (struct int128){ .high = 1 };
	return int128_signed((struct uint128){ bits ? UINT64_C(1) << (bits - 1) : 0 }, bin < 0);
}

#endif
