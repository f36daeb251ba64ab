/* What a report shows of each table, as data. Columns go by their names, without a time unit. */
#ifndef ANALYZER_REPORT_LAYOUT_H
#define ANALYZER_REPORT_LAYOUT_H

#include "analyzer/tally/query.h"
#include "formats/output/document.h"

#define CHARTS_MAX 2
#define LISTS_MAX 3
#define CHART_KEYS_MAX 2

/* A chart is drawn from the table's default rows, so it shows the figures of the table's CSV. */
struct chart_layout {
	const char *title; /* NULL ends a list */
	enum chart_style style;
	enum quantity quantity;
	const char *value;
	const char *keys[CHART_KEYS_MAX]; /* a series for each; of shares, a frequency */
	const char *plural; /* what the series are: "tasks" */
	const char *weight; /* of a mean */
	const char *unknown; /* may be NULL: a value that becomes the unknown series */
	bool per_cpu; /* a chart for each CPU */
};

/* The row of a list that stands out. */
struct highlight_layout {
	const char *label; /* NULL if none does */
	const char *detail; /* {NAME} stands for that column's cell */
	const char *value;
	enum quantity quantity;
	bool lowest;
};

struct list_layout {
	const char *title; /* NULL ends a list */
	struct query_text query; /* a total, or the worst stretches */
	struct highlight_layout highlight;
	size_t chart; /* the one that shows its stretches */
};

struct table_layout {
	const char *table, *title; /* NULL ends a list */
	struct chart_layout charts[CHARTS_MAX + 1];
	struct list_layout lists[LISTS_MAX + 1];
};

/* In the order of the charts: causes above their likely effects. */
extern const struct table_layout layouts[];

/* The index of the column NAME, which a table of the outline has. */
size_t column_index(const struct column *columns, size_t count, const char *name);

#endif
