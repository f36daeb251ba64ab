/* A finished tally as a table. */
#ifndef ANALYZER_TALLY_VIEW_H
#define ANALYZER_TALLY_VIEW_H

#include "analyzer/tally/query.h"
#include "analyzer/tally/window.h"

/* In the column "note" of a list of stretches. */
#define UNFINISHED_NOTE "unfinished: at least this long"

/*
 * Sends the table that the query asked for to SINK, all but its end(). With TRACES, which has a
 * name for each of the tallies, the first column is `trace`. The tallies are of one query, and in a
 * wide table they share their columns. SINK needs no begin() if it knows them.
 */
struct error *view_write(struct tally *const *tallies, const char *const *traces, size_t count,
			 struct table_sink *sink) MUST_CHECK;

#endif
