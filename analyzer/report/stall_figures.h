/* Each chart's value for just the time of a stall; see enum figure_in_stall. */
#ifndef ANALYZER_REPORT_STALL_FIGURES_H
#define ANALYZER_REPORT_STALL_FIGURES_H

#include "analyzer/explain/stall.h"
#include "analyzer/report/layout.h"
#include "analyzer/tally/view.h"

struct drawn_chart {
	const struct analysis *table;
	const struct chart_layout *layout;
	size_t section, chart; /* in the document */
	const struct tally *stays; /* NULL, or the list of the layout's `stays` */
};

/* The document's stalls stand for STALLS, one for one. */
struct error *stall_figures_add(struct document *document, const struct stalls *stalls,
				const struct drawn_chart *drawn) MUST_CHECK;

#endif
