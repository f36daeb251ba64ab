/* One table to make: its analysis, its columns, its filters and its shape. */
#ifndef ANALYZER_TALLY_QUERY_H
#define ANALYZER_TALLY_QUERY_H

#include "analyzer/declare/analysis.h"
#include "analyzer/declare/query_text.h"
#include "analyzer/tally/condition.h"
#include "analyzer/tally/field_columns.h"
#include "formats/output/table.h"

#define VALUES_MAX 32
#define WORST_MAX 1000000

/* The columns of a total or a table in buckets, up to its first key. */
enum {
	START_CELL,
	LENGTH_CELL,
	LOST_CELL,
	BUCKET_COLUMNS
};

enum statistic {
	STAT_SUM,
	STAT_PERCENT,
	STAT_COUNT,
	STAT_MAX,
	STAT_MIN,
	STAT_MEAN,
	STAT_PERCENTILE,
	STAT_LEVEL,
	STAT_FLOW,
	STAT_FLOW_RATE,
};

struct value {
	char name[96]; /* without a time unit: "wait_max" */
	enum column_type type;
	unsigned int measure;
	enum statistic statistic;
	int64_t millionths; /* of a percentile: 990000 for p99 */
	bool is_signed; /* It is made of samples or levels, and may be negative. */
	enum value_scope {
		OF_FINISHED, /* as in every table */
		/* For a statistic of lengths, or a sum of points: see query_add_unfinished(). */
		WITH_UNFINISHED,
		LONGEST_UNFINISHED,
	} scope;
};

struct query {
	const struct analysis *analysis;
	struct field_columns
		*fields; /* NULL unless the table has fields; `analysis` is then in it */
	enum shape shape;
	bool wide, classic, relative, recorded_only;
	bool is_dispensable; /* Past the limit on rows its tally is abandoned, and the pass goes on.
			      */
	bool expects_no_stacks; /* It uses them if the recording has any, which is rare. */
	bool takes_unfinished; /* stretches count at their least length; see feed_unfinished() */
	bool is_unasked; /* The user did not type it, and needs no warning that it finds nothing. */
	bool ignores_window; /* It is of the whole recording, whatever --from and --to say. */
	bool buckets_start_with_window; /* and not at multiples of the interval */
	bool by_trace; /* `trace` was among the keys */
	unsigned int keys[KEYS_MAX]; /* for query_key() */
	size_t key_count;
	struct value
		values[VALUES_MAX]; /* a worst list or histogram is of the first one's measure */
	size_t value_count;
	size_t sort_column; /* of a total: counts the keys, then the values */
	VECTOR(struct condition) conditions;
	int64_t longer_than; /* -1 takes all */
	size_t worst;
	/* Not 0 for a list of outliers.h: a bit for each key column that makes a subject, 1 or 2.
	 */
	unsigned int subject_columns;
	/* A worst list may instead keep all that it is offered, unranked; see stretch_list.h. */
	enum {
		LISTS_WORST,
		LISTS_STRETCHES, /* each one that ends in the window, whole */
		LISTS_TIME, /* the time that a total would sum */
	} lists;
	int64_t bin_width; /* of a linear histogram; 0 for powers of two */
};

/* A mistyped key or value gets the list of valid ones. */
struct error *query_create(const struct analysis *analysis, const struct query_text *text,
			   struct query **ret) MUST_CHECK;
void query_destroy(struct query *query);
DEFINE_SCOPED(query)

/*
 * Appends two values to a total: the one at INDEX with each unfinished stretch counted at its least
 * length, and the longest of those lengths. False if that value's measure has no such stretches.
 */
bool query_add_unfinished(struct query *query, size_t index);

/* NAME may end in a time unit. A mistyped one gets the list of valid ones. */
struct error *value_parse(const struct analysis *analysis, const char *name,
			  struct value *ret) MUST_CHECK;

/*
 * The length of the field's name in a value such as "bytes_sum" or "ret_p99_9", or 0 if NAME does
 * not end like a sample's value.
 */
size_t value_sampled_field(const char *name);

/* Whether SUFFIX, which may be NULL, is "_ns", "_us", "_ms" or "_s". */
bool is_time_unit_suffix(const char *suffix);

/* INDEX is one of the query's `keys`, or a condition's. */
static inline const struct key *query_key(const struct query *query, unsigned int index)
{
	return &query->analysis->keys[index];
}

/* The keys that it shows or filters on. */
key_mask query_used_keys(const struct query *query);
/* Those, and the keys that its values imply. */
key_mask query_needed_keys(const struct query *query);

#endif
