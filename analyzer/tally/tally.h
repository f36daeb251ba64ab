/*
 * The tally splits stretches across buckets, groups them by the query's keys and filters them. Its
 * memory follows the cells of the result, never the number of events. A wait is logged at its end
 * and may reach any distance back, so every cell stays open until the recording ends.
 */
#ifndef ANALYZER_TALLY_TALLY_H
#define ANALYZER_TALLY_TALLY_H

#include "analyzer/tally/cells.h"
#include "analyzer/tally/filter.h"
#include "analyzer/tally/view.h"
#include "analyzer/tally/worst.h"

#define BUCKETS_MAX 50000000
#define CELLS_MAX 40000000
/* The word of a cell that holds lost time, or a histogram's count. */
#define FIRST_SLOT 1

/* All cells with the same keys. */
struct group {
	/* The cell that was used last, and the time that it covers. */
	int64_t *open, open_start, open_end;
	struct series series;
};

struct tally {
	const struct query *query;
	int64_t interval; /* 0 if there is one bucket */
	struct window window; /* its end is INT64_MAX until it is known */
	bool start_is_fixed;
	unsigned int measures, unavailable; /* a bit for each */

	struct cell_layout layout;
	struct map
		groups; /* from the key columns; in a histogram, each bin takes a bucket's place */
	size_t cell_count;
	struct worst worst;
	struct filter filter;

	struct group lost;
	int64_t lost_until, lost_for_good;

	struct error **failure;
};

enum stretch_role {
	ADDS_TIME = 1, /* the time from its start to its end goes to the sums */
	ENDS_HERE = 2, /* its whole length goes to counts, maxima and the like, at its end */
};

/* A stretch, or a part of one. */
struct stretch {
	int64_t start, end, whole_length;
	unsigned int roles;
	int64_t level; /* for a MEASURE_LEVEL */
};

/* END is INT64_MAX unless the user set it. Past a limit, *FAILURE is set if it is still NULL. */
struct tally *tally_create(const struct query *query, const struct settings *settings,
			   int64_t start, int64_t end, struct error **failure);
void tally_destroy(struct tally *tally);

/* KEYS has all of the analysis's keys, and MEASURE is among `measures`. */
void tally_stretch(struct tally *tally, unsigned int measure, const key_value *keys,
		   const struct stretch *stretch);
void tally_point(struct tally *tally, unsigned int measure, const key_value *keys, int64_t time,
		 int64_t amount);
/* Gaps come in the order of their starts. */
void tally_gap(struct tally *tally, int64_t start, int64_t end);
void tally_finish(struct tally *tally, int64_t last_record);

/* Refuses a window that has too many buckets. */
struct error *buckets_check(int64_t start, int64_t end, int64_t interval) MUST_CHECK;

static inline int64_t tally_bucket(const struct tally *tally, int64_t time)
{
	return tally->interval ? floor_divide(time, tally->interval) : 0;
}

/* The histogram's bin 0 holds 0, and bin N holds from 2^(N-1) to below 2^N. */
static inline int64_t bin_floor(int64_t bin)
{
	return bin > 63 ? INT64_MAX : (int64_t)(1ULL << bin >> 1);
}

#endif
