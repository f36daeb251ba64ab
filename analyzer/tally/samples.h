/* What a cell keeps of sampled values, which may be negative or take all of 64 bits. */
#ifndef ANALYZER_TALLY_SAMPLES_H
#define ANALYZER_TALLY_SAMPLES_H

#include "analyzer/tally/query.h"
#include "analyzer/tally/sketch.h"
#include "util/int128.h"

/* Starts zeroed. It lies in the words of a cell. */
struct samples {
	int64_t count;
	struct int128 total, lowest, highest;
	/* For percentiles: sketches of the others, and of the magnitudes of the negative ones. */
	uint64_t sketches[2];
};

void samples_sketch(struct samples *samples, struct int128 sample);

ALWAYS_INLINE void samples_add(struct samples *samples, struct int128 sample, bool with_sketch)
{
	if (!samples->count++)
		samples->lowest = samples->highest = sample;
	else if (int128_compare(sample, samples->lowest) < 0)
		samples->lowest = sample;
	else if (int128_compare(sample, samples->highest) > 0)
		samples->highest = sample;
	samples->total = int128_add(samples->total, sample);
	if (with_sketch)
		samples_sketch(samples, sample);
}

void samples_merge(struct samples *into, const struct samples *from);

/* The sum, an extreme, the mean or a percentile of at least one sample. */
struct int128 samples_value(const struct samples *samples, const struct value *value);

#endif
