/* What is asked of a table, before any name in it is looked up. */
#ifndef ANALYZER_DECLARE_QUERY_TEXT_H
#define ANALYZER_DECLARE_QUERY_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct settings;

enum shape {
	SHAPE_BUCKETS, /* start, length, lost, keys, values */
	SHAPE_TOTAL, /* the same with one bucket, largest first */
	SHAPE_WORST, /* start, duration, keys */
	SHAPE_HISTOGRAM, /* keys, from, below, count */
};

/* A query as the user would type it. Zeroed, it asks for the analysis's default table. */
struct query_text {
	enum shape shape;
	bool wide; /* start, length, lost, then a column for each key value and value */
	bool classic;
	bool relative;
	bool recorded_only; /* no wait moves the window's start back past the first record */
	bool takes_unfinished; /* A worst list also has stretches whose end was not seen. */
	const char *by, *values, *sort, *histogram;
	const char *bin; /* may be NULL: the width that makes a histogram linear */
	bool one_value; /* Of the default values, only the first is wanted. */
	const char *const *where;
	size_t where_count;
	size_t worst;
	bool has_longer_than;
	int64_t longer_than;
	/*
	 * May be NULL. If its options name events, their fields are keys and values. Those that the
	 * query uses are added to it, so create the query before a trace is opened with it.
	 */
	struct settings *settings;
};

#endif
