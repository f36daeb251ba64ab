/* A table's rows, cut down to what one chart needs of them. */
#ifndef ANALYZER_REPORT_CHART_ROWS_H
#define ANALYZER_REPORT_CHART_ROWS_H

#include "analyzer/report/layout.h"
#include "analyzer/tally/view.h"

struct chart_row {
	int64_t start, lost; /* of its bucket */
	struct cell keys[CHART_KEYS_MAX]; /* text lasts only for the call */
	uint64_t cpu; /* if there is a chart for each */
	bool has_value;
	double value, weight;
	int64_t unknown;
};

/* Calls VISIT for each row of TALLY, in time order. */
struct error *chart_rows_each(struct tally *tally, const struct chart_layout *layout,
			      void (*visit)(void *context, const struct chart_row *row),
			      void *context) MUST_CHECK;

#endif
