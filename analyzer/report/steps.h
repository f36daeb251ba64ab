/* The spans within a stall, as a tree, each with the culprits of its time. */
#ifndef ANALYZER_REPORT_STEPS_H
#define ANALYZER_REPORT_STEPS_H

#include "analyzer/explain/stall.h"
#include "analyzer/tally/view.h"
#include "formats/output/document.h"

/* Starts zeroed; free `at`. */
struct step_spans {
	struct step_span {
		int64_t start, end;
		const char *name;
		int32_t pid;
	} * at;
	size_t count, capacity;
};

/*
 * Keeps the spans that may be steps of those explained STALLS that stand out. ALL has the list of
 * every_stall_query_create().
 */
struct error *step_spans_read(struct step_spans *spans, const struct stalls *stalls,
			      const struct tally *all) MUST_CHECK;
/*
 * Gives FINDING the largest steps of STALL, which is one of those. Where the stall waits for
 * another thread, the spans of that thread count as steps within the one that waits.
 */
struct error *steps_add(struct finding *finding, const struct stalls *stalls,
			const struct stall *stall, const struct step_spans *spans) MUST_CHECK;

#endif
