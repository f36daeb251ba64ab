#include "analyzer/tally/cells.h"

#include "util/uint128.h"

static void need(struct cell_layout *layout, uint8_t *slot, size_t words)
{
	if (!*slot) {
		*slot = layout->words;
		layout->words += words;
	}
}

static void need_for_value(struct cell_layout *layout, const struct value *value,
			   const struct measure *measure)
{
	struct slots *slots = &(value->scope ? layout->unfinished : layout->slots)[value->measure];
	enum statistic statistic = value->statistic;

	if (measure->type == MEASURE_LEVEL || measure->type == MEASURE_FLOW) {
		need(layout, &slots->sum, 1);
		need(layout, &slots->level, 2);
	}
	if (value->is_signed && statistic != STAT_LEVEL) {
		need(layout, &slots->samples, sizeof(struct sample_sums) / sizeof(int64_t));
		layout->sketched_samples |= (statistic == STAT_PERCENTILE) << value->measure;
		layout->summed_samples |= (statistic == STAT_SUM) << value->measure;
	}
	if (value->is_signed || statistic == STAT_FLOW || statistic == STAT_FLOW_RATE)
		return;

	bool sums = !value->scope && (statistic == STAT_SUM || statistic == STAT_PERCENT);

	need(layout, sums ? &slots->sum : &slots->count, 1);
	if (measure->is_empty_unless_fed && !value->scope)
		need(layout, &slots->fed, 1);
	if (statistic == STAT_MAX || value->scope)
		need(layout, &slots->max, 1);
	if (statistic == STAT_MIN)
		need(layout, &slots->min, 1);
	if (statistic == STAT_MEAN)
		need(layout, &slots->total, 1);
	if (statistic == STAT_PERCENTILE)
		need(layout, &slots->sketch, 1);
}

static void list_special_words(struct cell_layout *layout, unsigned int measure)
{
	const struct slots *slots = &layout->slots[measure];

	if (slots->sum)
		layout->sums[layout->sum_count++] = slots->sum;
	if (slots->total)
		layout->sums[layout->sum_count++] = slots->total;
	if (slots->sketch)
		layout->sketches[layout->sketch_count++] = slots->sketch;
	/* The total of unfinished stretches is of least lengths, so it may stop at the limit. */
	if (layout->unfinished[measure].sketch)
		layout->sketches[layout->sketch_count++] = layout->unfinished[measure].sketch;
	if (layout->sketched_samples >> measure & 1) {
		size_t first =
			slots->samples + offsetof(struct sample_sums, sketches) / sizeof(int64_t);

		layout->sketches[layout->sketch_count++] = first;
		layout->sketches[layout->sketch_count++] = first + 1;
	}
}

static struct stored_value stored_value_of(const struct cell_layout *layout,
					   const struct value *value)
{
	const struct slots *slots = &layout->slots[value->measure];

	if (value->is_signed || value->scope)
		return (struct stored_value){ 0 };
	switch (value->statistic) {
	case STAT_SUM:
		return (struct stored_value){ slots->sum, slots->fed };
	case STAT_COUNT:
		return (struct stored_value){ slots->count };
	case STAT_MAX:
		return (struct stored_value){ slots->max, slots->count };
	case STAT_MIN:
		return (struct stored_value){ slots->min, slots->count };
	default:
		return (struct stored_value){ 0 };
	}
}

void cell_layout_init(struct cell_layout *layout, const struct query *query)
{
	*layout = (struct cell_layout){ .words = 1 };
	if (query->shape == SHAPE_HISTOGRAM)
		return;
	for (size_t i = 0; i < query->value_count; i++)
		need_for_value(layout, &query->values[i],
			       &query->analysis->measures[query->values[i].measure]);
	for (unsigned int measure = 0; measure < MEASURES_MAX; measure++)
		list_special_words(layout, measure);
	for (size_t i = 0; i < query->value_count; i++)
		layout->stored[i] = stored_value_of(layout, &query->values[i]);
}

static struct sketch *take_sketch(int64_t *cell, const struct cell_layout *layout, size_t index)
{
	struct sketch *sketch = (struct sketch *)(uintptr_t)cell[layout->sketches[index]];

	cell[layout->sketches[index]] = 0;
	return sketch;
}

void cell_clear(int64_t *cell, const struct cell_layout *layout)
{
	for (size_t i = 0; i < layout->sketch_count; i++)
		free(take_sketch(cell, layout, i));
	memset(cell, 0, layout->words * sizeof(*cell));
}

void cell_save(int64_t *cell, const struct cell_layout *layout, struct spill *spill)
{
	for (size_t i = 0; i < layout->sketch_count; i++) {
		SCOPED(free) struct sketch *sketch = take_sketch(cell, layout, i);

		sketch_save(sketch, spill);
	}

	uint8_t *to = spill_reserve(spill, layout->words);

	for (size_t i = 1, words = layout->words; i < words; i++)
		to = spill_encode(to, zigzag(cell[i]));
	spill->at = to;
}

void cell_load(int64_t *cell, const struct cell_layout *layout, struct spill_reader *reader)
{
	for (size_t i = 0; i < layout->sketch_count; i++)
		cell[layout->sketches[i]] = (int64_t)(uintptr_t)sketch_load(reader);

	const uint8_t *from = spill_peek(reader, layout->words);

	/* The word of a sketch was saved as 0, so adding leaves its pointer alone. */
	for (size_t i = 1, words = layout->words; i < words; i++)
		cell[i] += unzigzag(spill_decode(&from));
	reader->at = from;
}

static struct sketch *sketch_of(const struct sample_sums *samples, bool of_negatives)
{
	return (struct sketch *)(uintptr_t)samples->sketches[of_negatives];
}

void samples_sketch(struct sample_sums *samples, struct int128 sample)
{
	bool is_negative = sample.high < 0;

	samples->sketches[is_negative] = (uintptr_t)sketch_add(sketch_of(samples, is_negative),
							       int128_magnitude(sample).low);
}

static void samples_merge(struct sample_sums *into, const struct sample_sums *from)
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

static struct int128 percentile(const struct sample_sums *samples, int64_t millionths)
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

/* The sum, an extreme, the mean or a percentile of at least one sample. */
static struct int128 samples_value(const struct sample_sums *samples, const struct value *value)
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

static struct int128 level_sum(const int64_t *cell, const struct slots *slots)
{
	return (struct int128){ cell[slots->level], cell[slots->level + 1] };
}

static void add_to_level_sum(int64_t *cell, const struct slots *slots, struct int128 amount)
{
	struct int128 sum = int128_add(level_sum(cell, slots), amount);

	cell[slots->level] = (int64_t)sum.low;
	cell[slots->level + 1] = sum.high;
}

static void merge_slots(int64_t *into, const int64_t *from, const struct slots *slots)
{
	if (slots->sum)
		cell_add(&into[slots->sum], from[slots->sum]);
	if (slots->fed)
		into[slots->fed] |= from[slots->fed];
	if (slots->level)
		add_to_level_sum(into, slots, level_sum(from, slots));
	if (slots->samples)
		samples_merge(cell_samples(into, slots), cell_samples(from, slots));
	if (slots->max)
		into[slots->max] = MAX(into[slots->max], from[slots->max]);
	if (!slots->count || !from[slots->count])
		return;
	if (slots->min && (!into[slots->count] || from[slots->min] < into[slots->min]))
		into[slots->min] = from[slots->min];
	into[slots->count] += from[slots->count];
	if (slots->total)
		cell_add(&into[slots->total], from[slots->total]);
	if (slots->sketch)
		into[slots->sketch] = (int64_t)(uintptr_t)sketch_merge(cell_sketch(into, slots),
								       cell_sketch(from, slots));
}

void cell_add_cell(int64_t *into, const int64_t *from, const struct cell_layout *layout)
{
	for (size_t i = 0; i < MEASURES_MAX; i++) {
		merge_slots(into, from, &layout->slots[i]);
		if (layout->unfinished[i].count)
			merge_slots(into, from, &layout->unfinished[i]);
	}
}

void cell_add_level(int64_t *cell, const struct slots *slots, struct int128 level, int64_t duration)
{
	add_to_level_sum(cell, slots, int128_multiply(level, duration));
	if (slots->samples)
		samples_add(cell_samples(cell, slots), level, false);
}

/* The sum of the samples of the lowest measure in MEASURES. */
static struct int128 sample_sum(const int64_t *cell, const struct cell_layout *layout,
				unsigned int measures)
{
	return cell_samples(cell, &layout->slots[__builtin_ctz(measures)])->total;
}

void cell_add_sums(int64_t *total, const int64_t *cell, const struct cell_layout *layout)
{
	for (size_t i = 0; i < layout->sum_count; i++)
		cell_add(total, cell[layout->sums[i]]);
	for (unsigned int rest = layout->summed_samples; rest; rest &= rest - 1) {
		struct uint128 size = int128_magnitude(sample_sum(cell, layout, rest));

		cell_add(total,
			 size.high || size.low > INT64_MAX ? SUM_OVERFLOWED : (int64_t)size.low);
	}
}

bool cell_has_overflowed(const int64_t *cell, const struct cell_layout *layout)
{
	for (size_t i = 0; i < layout->sum_count; i++) {
		if (cell[layout->sums[i]] == SUM_OVERFLOWED)
			return true;
	}
	for (unsigned int rest = layout->summed_samples; rest; rest &= rest - 1) {
		if (!int128_fits_64_bits(sample_sum(cell, layout, rest)))
			return true;
	}
	return false;
}

static int64_t ratio(struct uint128 dividend, int64_t divisor)
{
	return divisor ? uint128_ratio(dividend, divisor) : NO_NUMBER;
}

/* It is NO_NUMBER if the cell has no unfinished stretch. */
static int64_t unfinished_value(const int64_t *cell, const struct slots *slots,
				const struct slots *unfinished, const struct value *value)
{
	if (!cell || !cell[unfinished->count])
		return NO_NUMBER;
	if (value->scope == LONGEST_UNFINISHED)
		return cell[unfinished->max];
	if (value->statistic == STAT_SUM)
		return cell[slots->sum] + cell[unfinished->count];
	if (value->statistic == STAT_MAX)
		return MAX(cell[slots->max], cell[unfinished->max]);
	if (value->statistic == STAT_MEAN)
		return ratio((struct uint128){ (uint64_t)cell[slots->total] +
					       (uint64_t)cell[unfinished->total] },
			     cell[slots->count] + cell[unfinished->count]);

	SCOPED(free)
	struct sketch *all = sketch_merge(sketch_merge(NULL, cell_sketch(cell, slots)),
					  cell_sketch(cell, unfinished));

	return (int64_t)sketch_percentile(all, value->millionths);
}

static int64_t derived_value(const int64_t *cell, const struct cell_layout *layout,
			     const struct value *value, int64_t length)
{
	const struct slots *slots = &layout->slots[value->measure];
	int64_t sum = cell && slots->sum ? cell[slots->sum] : 0;
	int64_t count = cell && slots->count ? cell[slots->count] : 0;

	if (value->scope)
		return unfinished_value(cell, slots, &layout->unfinished[value->measure], value);
	switch (value->statistic) {
	case STAT_FLOW:
		return sum ? ratio(int128_magnitude(level_sum(cell, slots)), NS_PER_S) : 0;
	case STAT_FLOW_RATE:
		return sum ? ratio(int128_magnitude(level_sum(cell, slots)), length) : 0;
	case STAT_PERCENT:
		return ratio(uint128_multiply(sum, 100000), length);
	case STAT_MEAN:
		return count ? ratio((struct uint128){ cell[slots->total] }, count) : NO_NUMBER;
	default:
		return count ? (int64_t)sketch_percentile(cell_sketch(cell, slots),
							  value->millionths)
			     : NO_NUMBER;
	}
}

bool cell_set_derived(struct cell *to, const int64_t *cell, const struct cell_layout *layout,
		      const struct value *value, int64_t length)
{
	const struct slots *slots = &layout->slots[value->measure];
	bool is_level = value->statistic == STAT_LEVEL;

	if (!value->is_signed)
		return cell_set_number(to, derived_value(cell, layout, value, length));
	if (!cell || !(is_level ? cell[slots->sum] : cell_samples(cell, slots)->count))
		return cell_set_number(to, value->statistic == STAT_SUM ? 0 : NO_NUMBER);
	*to = cell_integer(is_level ? int128_ratio(level_sum(cell, slots), cell[slots->sum])
				    : samples_value(cell_samples(cell, slots), value));
	/* A sample or a level of 0 is a finding. */
	return true;
}
