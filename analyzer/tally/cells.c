#include "analyzer/tally/cells.h"

#include "util/cache.h"
#include "util/uint128.h"

static void need(struct cell_layout *layout, uint8_t *slot, size_t words)
{
	if (!*slot) {
		*slot = layout->words;
		layout->words += words;
	}
}

static void need_for_signed(struct cell_layout *layout, const struct value *value,
			    const struct measure *measure)
{
	struct slots *slots = &layout->slots[value->measure];

	if (measure->type == MEASURE_LEVEL) {
		need(layout, &slots->sum, 1);
		need(layout, &slots->level, 2);
	}
	if (value->statistic != STAT_LEVEL)
		need(layout, &slots->samples, sizeof(struct samples) / sizeof(int64_t));
	if (value->statistic == STAT_PERCENTILE)
		layout->sketched_samples |= 1U << value->measure;
}

void cell_layout_init(struct cell_layout *layout, const struct query *query)
{
	*layout = (struct cell_layout){ .words = 1 };
	/* A histogram's cell has only its bin and a count. */
	if (query->shape == SHAPE_HISTOGRAM) {
		layout->words++;
		return;
	}
	for (size_t i = 0; i < query->value_count; i++) {
		enum statistic statistic = query->values[i].statistic;
		struct slots *slots = &layout->slots[query->values[i].measure];
		bool sums = statistic == STAT_SUM || statistic == STAT_PERCENT;

		if (query->values[i].is_signed) {
			need_for_signed(layout, &query->values[i],
					&query->analysis->measures[query->values[i].measure]);
			continue;
		}
		if (statistic == STAT_FLOW || statistic == STAT_FLOW_RATE) {
			need(layout, &slots->sum, 1);
			need(layout, &slots->level, 2);
			continue;
		}
		need(layout, sums ? &slots->sum : &slots->count, 1);
		if (query->analysis->measures[query->values[i].measure].is_empty_unless_fed)
			need(layout, &slots->fed, 1);
		if (statistic == STAT_MAX)
			need(layout, &slots->max, 1);
		else if (statistic == STAT_MIN)
			need(layout, &slots->min, 1);
		else if (statistic == STAT_MEAN)
			need(layout, &slots->total, 1);
		else if (statistic == STAT_PERCENTILE)
			need(layout, &slots->sketch, 1);
	}
}

size_t series_search(const struct cell_series *series, const struct cell_layout *layout,
		     int64_t bucket)
{
	size_t high = series->count;

	if (!high || *series_cell(series, layout, high - 1) < bucket)
		return high;

	/*
	 * A bucket has at most one cell, so the distance from the last bucket bounds the search.
	 * Mostly that distance is small.
	 */
	uint64_t buckets_past = *series_cell(series, layout, high - 1) - bucket;
	size_t low = buckets_past < high ? high - 1 - buckets_past : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*series_cell(series, layout, middle) < bucket)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int64_t *series_reach(struct cell_series *series, const struct cell_layout *layout, int64_t first,
		      int64_t last)
{
	size_t size = layout->words * sizeof(int64_t);

	/* The series are many, so the processor does not see that each is written in order. */
	fetch_to_write(series->words, (series->count + 2) * size);

	size_t begin = series_search(series, layout, first),
	       end = series_search(series, layout, last + 1);
	size_t missing = (size_t)(last - first + 1) - (end - begin);

	if (series->count + missing > series->capacity)
		series->words = vector_grow(series->words, &series->capacity,
					    series->count + missing, size);
	if (missing && end < series->count)
		memmove(series_cell(series, layout, end + missing),
			series_cell(series, layout, end), (series->count - end) * size);
	series->count += missing;

	/* From the back, so that each old cell moves once and is never overwritten. */
	for (int64_t bucket = last; missing; bucket--) {
		int64_t *cell = series_cell(series, layout, end + missing - 1);

		if (end > begin && *series_cell(series, layout, end - 1) == bucket) {
			memcpy(cell, series_cell(series, layout, --end), size);
		} else {
			memset(cell, 0, size);
			*cell = bucket;
			missing--;
		}
	}
	return series_cell(series, layout, begin);
}

/* Only stretches' ends and points can lie in a bucket of no length, so there is no level. */
static void merge_slots(int64_t *into, const int64_t *from, const struct slots *slots)
{
	if (slots->sum)
		cell_add(&into[slots->sum], from[slots->sum]);
	if (slots->fed)
		into[slots->fed] |= from[slots->fed];
	if (slots->samples)
		samples_merge(cell_samples(into, slots), cell_samples(from, slots));
	if (!slots->count || !from[slots->count])
		return;
	if (slots->min && (!into[slots->count] || from[slots->min] < into[slots->min]))
		into[slots->min] = from[slots->min];
	into[slots->count] += from[slots->count];
	if (slots->max)
		into[slots->max] = MAX(into[slots->max], from[slots->max]);
	if (slots->total)
		cell_add(&into[slots->total], from[slots->total]);
	if (slots->sketch) {
		into[slots->sketch] = (int64_t)(uintptr_t)sketch_merge(cell_sketch(into, slots),
								       cell_sketch(from, slots));
		free(cell_sketch(from, slots));
	}
}

void series_fold_last(struct cell_series *series, const struct cell_layout *layout, int64_t bucket)
{
	if (!series->count || *series_cell(series, layout, series->count - 1) != bucket)
		return;

	int64_t *into = series_reach(series, layout, bucket - 1, bucket);

	for (size_t i = 0; i < MEASURES_MAX; i++)
		merge_slots(into, into + layout->words, &layout->slots[i]);
	series->count--;
}

void series_deinit(struct cell_series *series, const struct cell_layout *layout)
{
	for (const struct slots *slots = layout->slots; slots < layout->slots + MEASURES_MAX;
	     slots++) {
		for (size_t i = 0; slots->sketch && i < series->count; i++)
			free(cell_sketch(series_cell(series, layout, i), slots));
		for (size_t i = 0; slots->samples && i < series->count; i++)
			samples_deinit(cell_samples(series_cell(series, layout, i), slots));
	}
	free(series->words);
}

static struct int128 level_sum(const int64_t *cell, const struct slots *slots)
{
	return (struct int128){ cell[slots->level], cell[slots->level + 1] };
}

void cell_add_level(int64_t *cell, const struct slots *slots, struct int128 level, int64_t duration)
{
	struct int128 sum = int128_add(level_sum(cell, slots), int128_multiply(level, duration));

	cell[slots->level] = (int64_t)sum.low;
	cell[slots->level + 1] = sum.high;
	if (slots->samples)
		samples_add(cell_samples(cell, slots), level, false);
}

bool cell_signed_value(const int64_t *cell, const struct cell_layout *layout,
		       const struct value *value, struct int128 *ret)
{
	const struct slots *slots = &layout->slots[value->measure];
	bool is_level = value->statistic == STAT_LEVEL;

	if (!cell || !(is_level ? cell[slots->sum] : cell_samples(cell, slots)->count))
		return false;
	*ret = is_level ? int128_ratio(level_sum(cell, slots), cell[slots->sum])
			: samples_value(cell_samples(cell, slots), value);
	return true;
}

static int64_t ratio(struct uint128 dividend, int64_t divisor)
{
	return divisor ? uint128_ratio(dividend, divisor) : NO_NUMBER;
}

int64_t cell_value(const int64_t *cell, const struct cell_layout *layout, const struct value *value,
		   int64_t length)
{
	const struct slots *slots = &layout->slots[value->measure];
	int64_t sum = cell && slots->sum ? cell[slots->sum] : 0;
	int64_t count = cell && slots->count ? cell[slots->count] : 0;

	switch (value->statistic) {
	case STAT_SUM:
		return slots->fed && !(cell && cell[slots->fed]) ? NO_NUMBER : sum;
	case STAT_COUNT:
		return count;
	case STAT_FLOW:
		return sum ? ratio(int128_magnitude(level_sum(cell, slots)), NS_PER_S) : 0;
	case STAT_FLOW_RATE:
		return sum ? ratio(int128_magnitude(level_sum(cell, slots)), length) : 0;
	case STAT_PERCENT:
		return ratio(uint128_multiply(sum, 100000), length);
	case STAT_MEAN:
		return count ? ratio((struct uint128){ cell[slots->total] }, count) : NO_NUMBER;
	case STAT_PERCENTILE:
		return count ? (int64_t)sketch_percentile(cell_sketch(cell, slots),
							  value->millionths)
			     : NO_NUMBER;
	default:
		return count ? cell[value->statistic == STAT_MAX ? slots->max : slots->min]
			     : NO_NUMBER;
	}
}
