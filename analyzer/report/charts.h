/* From a table's rows to charts that fit a writer's limits. */
#ifndef ANALYZER_REPORT_CHARTS_H
#define ANALYZER_REPORT_CHARTS_H

#include "analyzer/report/layout.h"
#include "analyzer/tally/view.h"

/* Steps of 1, 2, 5, 10, 20... times INTERVAL: the first of which WINDOW has at most LIMIT. */
struct time_axis time_axis_for(const struct window *window, int64_t interval, size_t limit);
/* Gives SECTION steps of INTERVAL, or of a multiple if they would be too many. */
void time_axis_add(struct section *section, const struct window *window, int64_t interval,
		   const struct document_limits *limits);
/* Adds the layout's chart, in one or more parts, from the buckets in TALLY. */
struct error *chart_add(struct section *section, const struct chart_layout *layout,
			struct tally *tally, const struct document_limits *limits) MUST_CHECK;

#endif
