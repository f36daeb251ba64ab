/* The bins of a histogram. They are numbered in the order of their values, with 0 in bin 0. */
#ifndef ANALYZER_TALLY_HISTOGRAM_H
#define ANALYZER_TALLY_HISTOGRAM_H

#include "util/int128.h"

/* Bin N holds from 2^(N-1) to below 2^N, and the negative bins mirror that from -1 down. */
static inline int64_t bin_of_value(struct int128 value)
{
	uint64_t bits = value.high < 0 ? ~value.low : value.low;
	int64_t width = bits ? 64 - __builtin_clzll(bits) : 0;

	return value.high < 0 ? -1 - width : width;
}

/* The lowest value of BIN. For the bin above the highest, that does not fit in 64 bits. */
static inline struct int128 bin_floor(int64_t bin)
{
	int64_t width = bin < 0 ? -bin : bin;

	if (width > 64)
		return (struct int128){ .high = 1 };
	return int128_signed((struct uint128){ width ? UINT64_C(1) << (width - 1) : 0 }, bin < 0);
}

#endif
