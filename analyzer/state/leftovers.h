/* The one warning in which a table counts what it dropped or could not pair. */
#ifndef ANALYZER_STATE_LEFTOVERS_H
#define ANALYZER_STATE_LEFTOVERS_H

#include "analyzer/analysis.h"

struct leftover {
	uint64_t count;
	const char *noun, *why; /* "hold", "across a gap"; a NULL noun ends the list */
};

void leftovers_warn(const struct context *context, const struct leftover *leftovers);

#endif
