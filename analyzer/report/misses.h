/* Missed deadlines with their causes: a row for each, or sums by thread if they are many. */
#ifndef ANALYZER_REPORT_MISSES_H
#define ANALYZER_REPORT_MISSES_H

#include "analyzer/explain/stall.h"
#include "analyzer/tally/view.h"
#include "formats/output/document.h"

/* Starts zeroed; declare it SCOPED(misses). */
struct misses {
	/* One for each thread and deadline, the most misses first. */
	VECTOR(struct late_loop *) loops;
	int64_t count;
	/* All misses, or the worst of each loop, in time order. They are not explained yet. */
	struct stalls rows;
};

void misses_scope_end(struct misses *misses);
/* RESPONSES has the list of response_query_create(). */
struct error *misses_find(struct misses *misses, const struct timeline *timeline,
			  const struct tally *responses) MUST_CHECK;
/* Its rows get their causes as those of any list do. */
void misses_add(struct missed_deadlines *shown, const struct misses *misses);

#endif
