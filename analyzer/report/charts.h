/* From a table's rows to charts that fit a writer's limits. */
#ifndef ANALYZER_REPORT_CHARTS_H
#define ANALYZER_REPORT_CHARTS_H

#include "analyzer/report/layout.h"
#include "analyzer/tally/view.h"

/* Gives SECTION its timeline and charts. TALLY holds the default table, in buckets of INTERVAL. */
struct error *charts_add(struct section *section, const struct section_layout *layout,
			 struct tally *tally, int64_t interval,
			 const struct document_limits *limits) MUST_CHECK;

#endif
