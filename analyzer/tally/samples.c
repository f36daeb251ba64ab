#include "analyzer/tally/samples.h"

static struct sketch *sketch_of(const struct samples *samples, bool of_negatives)
{
	return (struct sketch *)(uintptr_t)samples->sketches[of_negatives];
}

void samples_sketch(struct samples *samples, struct int128 sample)
{
	bool is_negative = sample.high < 0;

	samples->sketches[is_negative] = (uintptr_t)sketch_add(sketch_of(samples, is_negative),
							       int128_magnitude(sample).low);
}

void samples_merge(struct samples *into, const struct samples *from)
{
	if (!from->count)
		return;
	if (!into->count || int128_compare(from->lowest, into->lowest) < 0)
		into->lowest = from->lowest;
	if (!into->count || int128_compare(from->highest, into->highest) > 0)
		into->highest = from->highest;
	into->count += from->count;
	into->total = int128_add(into->total, from->total);
	for (size_t i = 0; i < COUNT_OF(into->sketches); i++)
		into->sketches[i] = (uintptr_t)sketch_merge(sketch_of(into, i), sketch_of(from, i));
}

static struct int128 percentile(const struct samples *samples, int64_t millionths)
{
	int64_t rank = percentile_rank(samples->count, millionths);
	int64_t negatives = sketch_count(sketch_of(samples, true));
	bool is_negative = rank <= negatives;

	/* The lowest negative sample has the highest magnitude. */
	rank = is_negative ? negatives + 1 - rank : rank - negatives;
	return int128_signed(
		(struct uint128){ sketch_at_rank(sketch_of(samples, is_negative), rank) },
		is_negative);
}

struct int128 samples_value(const struct samples *samples, const struct value *value)
{
	switch (value->statistic) {
	case STAT_MIN:
		return samples->lowest;
	case STAT_MAX:
		return samples->highest;
	case STAT_MEAN:
		return int128_ratio(samples->total, samples->count);
	case STAT_PERCENTILE:
		return percentile(samples, value->millionths);
	default:
		return samples->total;
	}
}
