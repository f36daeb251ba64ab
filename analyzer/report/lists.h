/* From a total or a list of worst stretches to its first few rows, and the one that stands out. */
#ifndef ANALYZER_REPORT_LISTS_H
#define ANALYZER_REPORT_LISTS_H

#include "analyzer/report/layout.h"
#include "analyzer/tally/view.h"

/* Adds to the last section of DOCUMENT. TALLY answers the layout's query. */
struct error *list_add(struct document *document, const struct list_layout *layout,
		       struct tally *tally) MUST_CHECK;

#endif
