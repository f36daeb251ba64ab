/* Gives stalls their paths, from the timeline of the pass that found them. */
#ifndef ANALYZER_EXPLAIN_EXPLAIN_H
#define ANALYZER_EXPLAIN_EXPLAIN_H

#include "analyzer/explain/path.h"

struct error *explain_stalls(const struct timeline *timeline, const struct explain_request *request,
			     struct stalls *stalls) MUST_CHECK;
/* The same for one batch of many. EXCERPT keeps its memory from one to the next. */
struct error *explain_stalls_with(struct excerpt *excerpt, const struct explain_request *request,
				  struct stalls *stalls) MUST_CHECK;
/* Moves the end of STALL back to its thread's exit, unless that pid has a CPU again later. */
struct error *stall_end_at_exit(const struct timeline *timeline, struct stall *stall) MUST_CHECK;

#endif
