/* From a pass to its breakdown: follows every stall that it listed, and sums the paths. */
#ifndef ANALYZER_EXPLAIN_BREAKDOWN_PASS_H
#define ANALYZER_EXPLAIN_BREAKDOWN_PASS_H

#include "analyzer/engine/pass.h"
#include "analyzer/explain/breakdown_plan.h"
#include "analyzer/explain/stall.h"

/* The last answers in RESULTS are those to the plan's queries. Unfinished stalls are left out. */
struct error *breakdown_measure(const struct breakdown_plan *plan, const struct results *results,
				struct breakdown **ret) MUST_CHECK;
/* The same, but RET[1] gets the CHOSEN stalls, and RET[0] the other stalls of their subjects. */
struct error *breakdown_measure_apart(const struct breakdown_plan *plan,
				      const struct results *results, const struct stalls *chosen,
				      struct breakdown *ret[2]) MUST_CHECK;

#endif
