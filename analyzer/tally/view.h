/* A finished tally as a table. */
#ifndef ANALYZER_TALLY_VIEW_H
#define ANALYZER_TALLY_VIEW_H

#include "analyzer/tally/query.h"

struct tally;

/* The stretch of time that a tally covers. */
struct window {
	int64_t start, end;
	int64_t origin; /* the first record, or --from: `start`, unless a wait reaches back past it
			 */
	int64_t lost; /* the time in which any CPU was in a gap that concerns this table */
	bool has_gaps; /* even if they are of no length */
};

const struct window *tally_window(const struct tally *tally);

/*
 * Sends the table that the query asked for to SINK, all but its end(). With TRACES, which has a
 * name for each of the tallies, the first column is `trace`. The tallies are of one query, and in a
 * wide table they share their columns.
 */
struct error *view_write(struct tally *const *tallies, const char *const *traces, size_t count,
			 struct table_sink *sink) MUST_CHECK;

#endif
