/* The stalls that a report lists, with their causes. The report opens with the worst few. */
#ifndef ANALYZER_REPORT_FINDINGS_H
#define ANALYZER_REPORT_FINDINGS_H

#include "analyzer/engine/run.h"
#include "analyzer/report/misses.h"
#include "analyzer/report/steps.h"

/* Starts zeroed. */
struct findings {
	struct stalls stalls; /* those that stand out, and then the others of the lists */
	struct misses misses;
	bool has_spans; /* whether the recording has any */
	struct step_spans spans;
	struct text export_command; /* the start of it, which all stalls share */
};

void findings_scope_end(struct findings *findings);

/* The list of TABLE's section that holds its stalls, or NULL. */
const struct list_layout *stall_list_of(const struct analysis *table);
/* The tables that have such a list, by its rank, then NULL. The caller frees it. */
const struct analysis **tables_with_stall_lists(void);

/*
 * STALLS are those that may stand out. Leaves the few that do, appends the other LISTED ones, and
 * explains them all.
 */
struct error *findings_explain(const struct results *results, const struct stalls *listed,
			       struct stalls *stalls) MUST_CHECK;

/*
 * Adds the explained stalls to DOCUMENT, which has its sections and their lists. Each row gets its
 * cause, and what a finding tells already is taken out of the highlights.
 */
struct error *findings_add(struct document *document, const struct findings *findings,
			   const struct results *results,
			   const struct document_limits *limits) MUST_CHECK;

#endif
