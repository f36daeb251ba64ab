/* The spans within a stall, as a tree, each with the culprits of its time. */
#ifndef ANALYZER_REPORT_STEPS_H
#define ANALYZER_REPORT_STEPS_H

#include "analyzer/explain/stall.h"
#include "analyzer/tally/view.h"
#include "formats/output/document.h"

/*
 * Gives FINDING the largest steps of STALL, one of STALLS that has kept its pieces. SPANS has the
 * list of every_stall_query_create(). Where the stall waits for another thread, the spans of that
 * thread count as steps within the one that waits.
 */
struct error *steps_add(struct finding *finding, const struct stalls *stalls,
			const struct stall *stall, const struct tally *spans) MUST_CHECK;

#endif
