/*
 * The tally splits stretches across buckets, groups them by the query's keys and filters them. Its
 * memory follows the number of groups. The cells go to a log (cell_log.h), which is read only once
 * the pass has ended well, so a failure never leaves part of a table.
 */
#ifndef ANALYZER_TALLY_TALLY_H
#define ANALYZER_TALLY_TALLY_H

#include "analyzer/tally/cell_merge.h"
#include "analyzer/tally/filter.h"
#include "analyzer/tally/histogram.h"
#include "analyzer/tally/keys.h"
#include "analyzer/tally/outliers.h"
#include "analyzer/tally/stretch_list.h"
#include "analyzer/tally/window.h"
#include "analyzer/tally/worst.h"
#include "util/time_ranges.h"

#define BUCKETS_MAX 50000000
#define CELLS_MAX 40000000
/* Fields such as addresses can have a new value in every event, and each group is costly. */
#define FIELD_GROUPS_MAX 1000000

#define WHAT_TO_CHANGE \
	"use a longer --interval, narrow the window with --from and --to, or ask for --total"

/* All cells with the same keys. */
struct group {
	/* The cell that was used last, and the part of the window that it covers. */
	int64_t *open, open_start, open_end;
	int64_t first, last; /* the first and the last bucket that it has a cell in */
	int64_t newest; /* No later bucket has had a cell opened. */
	uint32_t number; /* in the log */
	uint32_t cell_count; /* at least; a late stretch may have filled holes that this misses */
};

/* A finished tally's groups, in the order of their keys. A group's place there is its rank. */
struct group_order {
	key_value *keys; /* those of each group, one after the other */
	size_t count;
	uint32_t *ranks; /* by a group's number */
};

struct tally {
	const struct query *query;
	int64_t interval; /* 0 if there is one bucket */
	int64_t phase; /* Buckets start this long after the multiples of the interval. */
	struct window window; /* its end is INT64_MAX until it is known */
	int64_t zero; /* the time that is shown as 0 */
	unsigned int threads; /* that may print its rows */
	bool start_is_fixed, follows_forks;
	bool is_plain; /* it sums into buckets, and has no --longer-than */
	int64_t least_length; /* A shorter stretch can change nothing in a full worst list. */
	unsigned int unavailable; /* a bit for each measure */

	struct cell_layout layout;
	unsigned int keys[KEYS_MAX]; /* the query's, close at hand */
	struct map groups; /* from the key columns; tally_finish() turns it into `order` */
	struct group_order order;
	struct cell_log log;
	struct map bins; /* of a histogram: from a group's number and a bin, to its count */
	size_t cell_count; /* the sum of the groups' */
	bool is_too_large; /* It has passed the limit on buckets or on rows. */
	/* Its query is dispensable and had too many rows. It ends with nothing but its lost time.
	 */
	bool is_abandoned;
	struct worst worst;
	struct outliers outliers;
	struct stretch_list list;
	int64_t longest_overhang; /* of the stretches that begin before the window's end and pass it
				   */
	struct filter filter;

	struct group lost;
	int64_t lost_until, lost_for_good;
	struct time_ranges lost_periods; /* if it is dispensable */

	struct error **failure;
};

enum stretch_role {
	ADDS_TIME = 1, /* the time from its start to its end goes to the sums */
	ENDS_HERE = 2, /* its whole length goes to counts, maxima and the like, at its end */
	/* Its end was not seen, so its whole length is only the least that it can be. */
	IS_UNFINISHED = 4,
	RAISES_MAX = 8, /* that counts for the maximum, and for nothing else that ENDS_HERE does */
};

/* A stretch, or a part of one. */
struct stretch {
	int64_t start, end, whole_length;
	unsigned int roles;
	struct int128 level; /* for a MEASURE_LEVEL */
};

/* END is INT64_MAX unless the user set it. Past a limit, *FAILURE is set if it is still NULL. */
struct tally *tally_create(const struct query *query, const struct settings *settings,
			   int64_t start, int64_t end, struct error **failure);
void tally_destroy(struct tally *tally);

void tally_finish(struct tally *tally, int64_t last_record);
/* Drops the rows of a dispensable query's finished tally. Its window and its lost time stay. */
void tally_abandon(struct tally *tally);

/* Starts to read the cells of a finished tally. */
struct cell_merge *tally_read(const struct tally *tally);

static inline const key_value *tally_keys(const struct tally *tally, size_t rank)
{
	return tally->order.keys + rank * tally->query->key_count;
}

/* Warns where a finished table may not hold what the user looks for. */
void tally_report(const struct tally *tally, struct notes *warnings);

/* Refuses a window that has too many buckets. */
struct error *buckets_check(int64_t start, int64_t end, int64_t interval) MUST_CHECK;
/* The same as a failure of the pass. */
void tally_check_buckets(struct tally *tally, int64_t start, int64_t end);

static inline int64_t tally_bucket(const struct tally *tally, int64_t time)
{
	return tally->interval ? floor_divide(time - tally->phase, tally->interval) : 0;
}

static inline int64_t tally_bucket_start(const struct tally *tally, int64_t bucket)
{
	return bucket * tally->interval + tally->phase;
}

#endif
