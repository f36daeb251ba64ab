/* From a total or a list of worst stretches to its first few rows, and the one that stands out. */
#ifndef ANALYZER_REPORT_LISTS_H
#define ANALYZER_REPORT_LISTS_H

#include "analyzer/report/layout.h"
#include "analyzer/tally/view.h"

/*
 * Adds to the last section of DOCUMENT, whose chart of the index CHART shows the list's stretches.
 * TALLY answers QUERY, which is the layout's. HAS_GAPS says that events which it needs were lost.
 */
struct error *list_add(struct document *document, const struct list_layout *layout, size_t chart,
		       const struct query *query, struct tally *tally, bool has_gaps) MUST_CHECK;

#endif
