/*
 * Where a tally keeps its numbers. A cell is one bucket of one group: the bucket's number, then as
 * many words as the query's values need. A group's cells lie in the order of their buckets, and
 * only buckets with something in them have one.
 */
#ifndef ANALYZER_TALLY_CELLS_H
#define ANALYZER_TALLY_CELLS_H

#include "analyzer/tally/samples.h"

/* The words of a cell that belong to one measure; 0 for what no value needs. */
struct slots {
	uint8_t sum;
	uint8_t fed; /* not 0 once it has had a point, if the measure is empty until then */
	uint8_t count; /* of the stretches that end here; each of the next four needs it */
	uint8_t total, max, min, sketch;
	uint8_t level; /* two words: the sum of level times duration */
	uint8_t samples; /* a struct samples */
};

struct cell_layout {
	size_t words;
	struct slots slots[MEASURES_MAX];
	unsigned int sketched_samples; /* a bit for each measure whose samples give percentiles */
};

/* Starts zeroed. */
struct cell_series {
	int64_t *words;
	size_t count, capacity; /* in cells */
};

void cell_layout_init(struct cell_layout *layout, const struct query *query);

static inline int64_t *series_cell(const struct cell_series *series,
				   const struct cell_layout *layout, size_t index)
{
	return series->words + index * layout->words;
}

/* The index of the first cell at or past BUCKET. */
size_t series_search(const struct cell_series *series, const struct cell_layout *layout,
		     int64_t bucket);
/* Gives each bucket from FIRST to LAST a cell, and returns the first. The cells may move. */
int64_t *series_reach(struct cell_series *series, const struct cell_layout *layout, int64_t first,
		      int64_t last);
/* Moves what the cell of BUCKET holds, if there is one and it is the last, into the bucket before.
 */
void series_fold_last(struct cell_series *series, const struct cell_layout *layout, int64_t bucket);
void series_deinit(struct cell_series *series, const struct cell_layout *layout);

static inline struct sketch *cell_sketch(const int64_t *cell, const struct slots *slots)
{
	return (struct sketch *)(uintptr_t)cell[slots->sketch];
}

static inline struct samples *cell_samples(const int64_t *cell, const struct slots *slots)
{
	return (struct samples *)(uintptr_t)(cell + slots->samples);
}

/* A sum that overflows sticks at this, which no real one reaches. */
#define SUM_OVERFLOWED INT64_MAX

static inline void cell_add(int64_t *word, int64_t amount)
{
	if (__builtin_add_overflow(*word, amount, word))
		*word = SUM_OVERFLOWED;
}

static inline void cell_add_point(int64_t *cell, const struct slots *slots, int64_t amount)
{
	cell_add(&cell[slots->sum], amount);
	if (slots->fed)
		cell[slots->fed] = true;
}

/* Counts a stretch of LENGTH that ends in this cell. */
ALWAYS_INLINE void cell_count(int64_t *cell, const struct slots *slots, int64_t length)
{
	if (slots->min && (!cell[slots->count] || length < cell[slots->min]))
		cell[slots->min] = length;
	cell[slots->count]++;
	if (slots->max)
		cell[slots->max] = MAX(cell[slots->max], length);
	if (slots->total)
		cell_add(&cell[slots->total], length);
	if (slots->sketch)
		cell[slots->sketch] =
			(int64_t)(uintptr_t)sketch_add(cell_sketch(cell, slots), length);
}

ALWAYS_INLINE void cell_sample(int64_t *cell, const struct cell_layout *layout,
			       unsigned int measure, struct int128 sample)
{
	samples_add(cell_samples(cell, &layout->slots[measure]), sample,
		    layout->sketched_samples >> measure & 1);
}

void cell_add_level(int64_t *cell, const struct slots *slots, struct int128 level,
		    int64_t duration);

#define NO_NUMBER (-1)
/* What VALUE comes to in a bucket of LENGTH, or NO_NUMBER. CELL is NULL where nothing happened. */
int64_t cell_value(const int64_t *cell, const struct cell_layout *layout, const struct value *value,
		   int64_t length);
/* The same for a value that `is_signed`. False if the cell has nothing to make it from. */
bool cell_signed_value(const int64_t *cell, const struct cell_layout *layout,
		       const struct value *value, struct int128 *ret);

#endif
