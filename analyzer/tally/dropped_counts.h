/* The one warning in which a table counts what it dropped or could not pair. */
#ifndef ANALYZER_TALLY_DROPPED_COUNTS_H
#define ANALYZER_TALLY_DROPPED_COUNTS_H

#include "analyzer/declare/analysis.h"

struct dropped_count {
	uint64_t count;
	const char *noun, *why; /* "hold", "across a gap"; a NULL noun ends the list */
};

void warn_of_dropped(const struct context *context, const struct dropped_count *counts);

#endif
