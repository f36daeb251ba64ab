/*
 * The top-level buffer, where programs write their markers. It is the user's, so it is only
 * borrowed: its settings and the older records in it are put back.
 */
#ifndef TOOLS_RECORD_TOP_LEVEL_H
#define TOOLS_RECORD_TOP_LEVEL_H

#include "tools/record/tracing.h"

struct borrowed_setting {
	char *file;
	char *value; /* to put back */
};

/* Starts zeroed. */
struct top_level {
	struct tracing *tracing;
	VECTOR(struct borrowed_setting) borrowed;
	uint64_t records_aside; /* how many older records wait in the snapshot buffer */
};

enum marker_wish {
	MARKERS_UNWANTED,
	MARKERS_OPTIONAL, /* if the buffer is free; the chosen tables can do without them */
	MARKERS_IF_FREE, /* unless somebody else is tracing there */
	MARKERS_ASKED_FOR,
	MARKERS_WAITED_FOR, /* by a trigger */
};

/* Sets `keeps_markers` or `skips_markers` in TRACING. */
struct error *top_level_decide(struct tracing *tracing, enum marker_wish wish) MUST_CHECK;
/*
 * Leaves the buffer empty and switched off. Our instance has to exist, and not be set up yet: it
 * may have to follow the top level's clock and page size.
 */
struct error *top_level_borrow(struct top_level *level, struct tracing *tracing) MUST_CHECK;
/* Call it after a failure too. */
void top_level_give_back(struct top_level *level);

#endif
