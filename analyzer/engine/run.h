/* Answers queries about one trace, with a further pass if the first shows that it needs one. */
#ifndef ANALYZER_ENGINE_RUN_H
#define ANALYZER_ENGINE_RUN_H

#include "analyzer/engine/pass.h"

/* The trace and the queries must outlive the results. An error names the trace. */
struct error *run_pass(struct pass_plan asked, struct results **ret) MUST_CHECK;
/* Opens PATH as the plan's trace, makes the pass, and closes it. Several threads may each do this.
 */
struct error *run_trace(const char *path, struct pass_plan asked, struct results **ret) MUST_CHECK;
void results_destroy(struct results *results);
DEFINE_SCOPED(results)

/* Whether events were lost that any of its tables is made from, or at an unknown time. */
bool results_lost_events(const struct results *results);
/* Whether its file is damaged or, with STRICT, events were lost. */
bool results_is_incomplete(const struct results *results, bool strict);

#endif
