/*
 * What the person who recorded would want to see: missed deadlines, then what a user waited for,
 * then stalls that are far longer than is usual for their subject. The longest stall is mostly none
 * of them.
 */
#ifndef ANALYZER_EXPLAIN_STANDOUTS_H
#define ANALYZER_EXPLAIN_STANDOUTS_H

#include "analyzer/explain/explain.h"

#define DEFAULT_FINDINGS 5

/*
 * STALLS come from standout_query_create(), and have no paths. Leaves the MOST that stand out most,
 * in that order. If none does, it leaves the longest of each table, and sets *IS_CALM.
 */
struct error *standouts_choose(const struct timeline *timeline, bool assumes_wakers, size_t most,
			       struct stalls *stalls, bool *is_calm) MUST_CHECK;
/* Why one that was chosen stands out: "a missed deadline". */
const char *standout_reason(const struct stall *stall);

#endif
