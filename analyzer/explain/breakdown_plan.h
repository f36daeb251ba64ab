/* What to ask of a pass, so that it lists every stall for a breakdown. */
#ifndef ANALYZER_EXPLAIN_BREAKDOWN_PLAN_H
#define ANALYZER_EXPLAIN_BREAKDOWN_PLAN_H

#include "analyzer/explain/breakdown.h"
#include "analyzer/tally/query.h"

/* Zeroed, it asks for what a metrics file keeps. */
struct breakdown_request {
	const char *kind; /* the one kind of split that is wanted, beside the system calls */
	struct query_text choice; /* its `where`, `longer_than` and `settings` narrow the stalls */
	key_mask more_keys;
	bool assumes_wakers;
};

/* Starts zeroed; declare it SCOPED(breakdown_plan). */
struct breakdown_plan {
	struct breakdown_request request;
	VECTOR(struct query *) queries; /* for a pass that `wants_timeline` */
	VECTOR(struct split_kind) kinds; /* of each */
};

struct error *breakdown_plan_init(struct breakdown_plan *plan,
				  const struct breakdown_request *request) MUST_CHECK;
void breakdown_plan_scope_end(struct breakdown_plan *plan);

/* Keeps those subjects of SPLIT, which may be NULL, that the first COUNT conditions of QUERY do. */
struct error *split_narrow(struct split *split, const struct query *query, size_t count) MUST_CHECK;

#endif
