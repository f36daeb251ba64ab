/* Runs the same queries on many traces, several at once, and hands the runs over in order. */
#ifndef ANALYZER_ENGINE_MANY_TRACES_H
#define ANALYZER_ENGINE_MANY_TRACES_H

#include "analyzer/engine/run.h"

struct many_traces;

/* The arguments must outlive the fleet, and the queries also its runs. */
struct many_traces *many_traces_create(const char *const *paths, size_t path_count,
				       const struct settings *settings,
				       struct query *const *queries, size_t query_count);
void many_traces_destroy(struct many_traces *many);
DEFINE_SCOPED(many_traces)

/* What run_trace() gives for the next path. Call it at most once for each. */
struct error *many_traces_next(struct many_traces *many, struct results **ret) MUST_CHECK;

#endif
