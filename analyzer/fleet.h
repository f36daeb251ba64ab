/* Runs the same queries on many traces, several at once, and hands the runs over in order. */
#ifndef ANALYZER_FLEET_H
#define ANALYZER_FLEET_H

#include "analyzer/run.h"

struct fleet;

/* The arguments must outlive the fleet, and the queries also its runs. */
struct fleet *fleet_create(const char *const *paths, size_t path_count,
			   const struct settings *settings, struct query *const *queries,
			   size_t query_count);
void fleet_destroy(struct fleet *fleet);
DEFINE_SCOPED(fleet)

/* What run_trace() gives for the next path. Call it at most once for each. */
struct error *fleet_next(struct fleet *fleet, struct run **ret) MUST_CHECK;

#endif
