/*
 * A cell is one bucket of one group: the bucket's number, then as many words as the query's values
 * need. A cell of zeros is empty.
 */
#ifndef ANALYZER_TALLY_CELLS_H
#define ANALYZER_TALLY_CELLS_H

#include "analyzer/tally/query.h"
#include "analyzer/tally/sketch.h"

/* What the words of a cell keep of samples, which may be negative or take all of 64 bits. */
struct sample_sums {
	int64_t count;
	struct int128 total, lowest, highest;
	/* For percentiles: sketches of the others, and of the magnitudes of the negative ones. */
	uint64_t sketches[2];
};

void samples_sketch(struct sample_sums *samples, struct int128 sample);

ALWAYS_INLINE void samples_add(struct sample_sums *samples, struct int128 sample, bool with_sketch)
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

/* The words of a cell that belong to one measure; 0 for what no value needs. */
struct slots {
	uint8_t sum;
	uint8_t fed; /* not 0 once it has had a point, if the measure is empty until then */
	uint8_t count; /* of the stretches that end here; each of the next four needs it */
	uint8_t total, max, min, sketch;
	uint8_t level; /* two words: the sum of level times duration */
	uint8_t samples; /* a struct sample_sums */
};

/* A value that stands in a word of the cell, with nothing to work out. */
struct stored_value {
	uint8_t word; /* 0 for any other value */
	uint8_t needs; /* if not 0, the value is empty while both words are 0 */
};

struct cell_layout {
	size_t words;
	struct slots slots[MEASURES_MAX];
	struct slots
		unfinished[MEASURES_MAX]; /* for their least lengths; a count comes with a max */
	struct stored_value stored[VALUES_MAX]; /* for each of the query's values */
	unsigned int summed_samples; /* a bit for each measure whose samples give a sum */
	unsigned int sketched_samples; /* a bit for each measure whose samples give percentiles */
	/* The words that point to a sketch, and those with a sum that can overflow. */
	uint8_t sketches[2 * MEASURES_MAX], sums[2 * MEASURES_MAX];
	size_t sketch_count, sum_count;
};

void cell_layout_init(struct cell_layout *layout, const struct query *query);

/* Frees its sketches, and leaves it empty. */
void cell_clear(int64_t *cell, const struct cell_layout *layout);
void cell_add_cell(int64_t *into, const int64_t *from, const struct cell_layout *layout);
/* Writes all but the bucket's number, and frees the sketches. */
void cell_save(int64_t *cell, const struct cell_layout *layout, struct spill *spill);
/* CELL is empty. */
void cell_load(int64_t *cell, const struct cell_layout *layout, struct spill_reader *reader);

static inline struct sketch *cell_sketch(const int64_t *cell, const struct slots *slots)
{
	return (struct sketch *)(uintptr_t)cell[slots->sketch];
}

static inline struct sample_sums *cell_samples(const int64_t *cell, const struct slots *slots)
{
	return (struct sample_sums *)(uintptr_t)(cell + slots->samples);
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

/* Some lengths of stretches, or amounts of points. */
struct amounts {
	int64_t count, sum, least, most;
};

#define NO_AMOUNTS ((struct amounts){ .least = INT64_MAX })

static inline void amounts_add(struct amounts *amounts, int64_t amount)
{
	amounts->count++;
	cell_add(&amounts->sum, amount);
	amounts->least = MIN(amounts->least, amount);
	amounts->most = MAX(amounts->most, amount);
}

ALWAYS_INLINE void cell_count_lengths(int64_t *cell, const struct slots *slots,
				      const struct amounts *lengths)
{
	if (slots->min && (!cell[slots->count] || lengths->least < cell[slots->min]))
		cell[slots->min] = lengths->least;
	cell[slots->count] += lengths->count;
	if (slots->max)
		cell[slots->max] = MAX(cell[slots->max], lengths->most);
	if (slots->total)
		cell_add(&cell[slots->total], lengths->sum);
}

/* Counts a stretch of LENGTH that ends in this cell. */
static inline void cell_count(int64_t *cell, const struct slots *slots, int64_t length)
{
	cell_count_lengths(cell, slots, &(struct amounts){ 1, length, length, length });
	if (slots->sketch)
		cell[slots->sketch] =
			(int64_t)(uintptr_t)sketch_add(cell_sketch(cell, slots), length);
}

/* Adds and counts stretches that lie wholly in this cell, which has no sketch of them. */
static inline void cell_add_stretches(int64_t *cell, const struct slots *slots,
				      const struct amounts *lengths)
{
	if (slots->sum)
		cell_add(&cell[slots->sum], lengths->sum);
	if (slots->count)
		cell_count_lengths(cell, slots, lengths);
}

ALWAYS_INLINE void cell_sample(int64_t *cell, const struct cell_layout *layout,
			       unsigned int measure, struct int128 sample)
{
	samples_add(cell_samples(cell, &layout->slots[measure]), sample,
		    layout->sketched_samples >> measure & 1);
}

void cell_add_level(int64_t *cell, const struct slots *slots, struct int128 level,
		    int64_t duration);

/* LEVEL counts only for a MEASURE_LEVEL. */
static inline void cell_add_time(int64_t *cell, const struct slots *slots, struct int128 level,
				 int64_t duration)
{
	cell_add(&cell[slots->sum], duration);
	if (slots->level)
		cell_add_level(cell, slots, level, duration);
}

/* Adds the size of each of the cell's sums to *TOTAL. */
void cell_add_sums(int64_t *total, const int64_t *cell, const struct cell_layout *layout);
/* Whether one of its sums does not fit in 64 bits. */
bool cell_has_overflowed(const int64_t *cell, const struct cell_layout *layout);

#define NO_NUMBER (-1)

/* What a value comes to, or NO_NUMBER. CELL is NULL where nothing happened. */
static inline int64_t cell_stored_value(const int64_t *cell, struct stored_value value)
{
	if (!cell)
		return value.needs ? NO_NUMBER : 0;
	return value.needs && !(cell[value.needs] | cell[value.word]) ? NO_NUMBER
								      : cell[value.word];
}

/* These set TO, and return whether it is worth a row. NUMBER may be NO_NUMBER. */
static inline bool cell_set_number(struct cell *to, int64_t number)
{
	*to = (struct cell){ .number = MAX(number, 0), .is_number = number != NO_NUMBER };
	return number > 0;
}

/* For a value that is not stored, in a bucket of LENGTH. */
bool cell_set_derived(struct cell *to, const int64_t *cell, const struct cell_layout *layout,
		      const struct value *value, int64_t length);

#endif
