/* The pass that explains stalls, which an earlier pass over the same trace has found. */
#ifndef ANALYZER_EXPLAIN_EXPLAIN_H
#define ANALYZER_EXPLAIN_EXPLAIN_H

#include "analyzer/engine/trace.h"
#include "analyzer/explain/stall.h"

/* Stays, runs, handlers and pieces that are in memory at one time. */
#define EXPLAIN_ITEMS_MAX 8000000

struct explain_request {
	bool wants_lanes;
	/* May be NULL. Takes each stall's path, in no set order, after which that path is freed. */
	void (*take)(void *owner, const struct stall *stall);
	void *owner;
};

/*
 * Gives each of STALLS its path. It reads only as far as it must, and leaves what the earlier pass
 * found in the recording as it was. An error names the trace.
 */
struct error *explain_stalls(struct trace *trace, const struct settings *settings,
			     const struct explain_request *request,
			     struct stalls *stalls) MUST_CHECK;

#endif
