/*
 * The series of a chart. It first sees every row, then settles which keys get a series of their
 * own, so that only those need room for a value in every step.
 */
#ifndef ANALYZER_REPORT_SERIES_SELECTION_H
#define ANALYZER_REPORT_SERIES_SELECTION_H

#include "analyzer/report/layout.h"
#include "util/map.h"

/* A table's row, cut down to what one chart needs of it. */
struct chart_row {
	int64_t start, lost; /* of its bucket */
	struct cell keys[CHART_KEYS_MAX]; /* text lasts only for the call */
	uint64_t cpu; /* if there is a chart for each */
	bool has_value;
	double value, weight;
	int64_t unknown;
};

struct series_selection {
	const struct chart_layout *layout;
	struct map candidates;
	/* Once it is settled: */
	VECTOR(struct series) series; /* with no values yet; the unknown one is last */
	char *note; /* NULL, or what was folded */
};

void series_selection_init(struct series_selection *selection, const struct chart_layout *layout);
void series_selection_deinit(struct series_selection *selection);

/*
 * ROW must have a value. All rows come from one tally, whose text is interned and outlives
 * SELECTION.
 */
void series_selection_count(struct series_selection *selection, const struct chart_row *row);
void series_selection_settle(struct series_selection *selection,
			     const struct document_limits *limits);
/* The index of the series for a row that was counted. */
size_t series_selection_find(struct series_selection *selection, const struct chart_row *row);
/* Those of its KEYS that are known, as in "idle 1" or "CPU 2". For the caller to free. */
char *series_name(const struct chart_layout *layout, const struct cell *keys);

#endif
