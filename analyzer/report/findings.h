/* The stalls that a report lists, with their causes. The report opens with the worst few. */
#ifndef ANALYZER_REPORT_FINDINGS_H
#define ANALYZER_REPORT_FINDINGS_H

#include "analyzer/engine/run.h"
#include "analyzer/explain/stall.h"
#include "formats/output/document.h"

/* The list of TABLE's section that holds its stalls, or NULL. */
const struct list_layout *stall_list_of(const struct analysis *table);
/* The tables that have such a list, by its rank, then NULL. The caller frees it. */
const struct analysis **tables_with_stall_lists(void);

/*
 * STALLS are those that may stand out. Leaves the few that do, appends the other LISTED ones, and
 * explains them all. It drops those that are too long, with a warning.
 */
struct error *findings_explain(struct results *results, const struct stalls *listed,
			       struct stalls *stalls) MUST_CHECK;

/* Adds the explained STALLS to DOCUMENT, which has its sections and their lists. */
struct error *findings_add(struct document *document, const struct timeline *timeline,
			   const struct stalls *stalls) MUST_CHECK;

#endif
