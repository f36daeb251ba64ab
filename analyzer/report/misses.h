/* Every missed deadline with its cause: a row for each, or if they are many, sums for each thread.
 */
#ifndef ANALYZER_REPORT_MISSES_H
#define ANALYZER_REPORT_MISSES_H

#include "analyzer/explain/stall.h"
#include "analyzer/tally/view.h"
#include "formats/output/document.h"

/* Starts zeroed; declare it SCOPED(misses). */
struct misses {
	VECTOR(struct late_loop *)
	loops; /* each thread and deadline; those with the most misses first */
	int64_t count;
	struct stalls
		rows; /* in the order of time, without their paths: all, or each loop's worst */
};

void misses_scope_end(struct misses *misses);
/* RESPONSES has the list of response_query_create(). */
struct error *misses_find(struct misses *misses, const struct timeline *timeline,
			  const struct tally *responses) MUST_CHECK;
/* Its rows get their causes as those of any list do. */
void misses_add(struct missed_deadlines *shown, const struct misses *misses);

#endif
