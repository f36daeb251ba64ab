/*
 * What `report` shows of a table: its charts and its short lists, as data. A column goes by its
 * name without a time unit, as in "wait_max".
 */
#ifndef ANALYZER_MODEL_CHART_H
#define ANALYZER_MODEL_CHART_H

#include "analyzer/model/query_text.h"
#include "formats/output/chart_style.h"

#define CHARTS_MAX 4
#define LISTS_MAX 4
#define CHART_KEYS_MAX 2

/*
 * A chart is drawn from the table's default rows, so it shows the figures of the table's CSV, and
 * can use only the default keys and values.
 */
struct chart_layout {
	const char *title; /* NULL ends a list */
	enum chart_style style;
	enum quantity quantity;
	const char *value;
	const char *keys[CHART_KEYS_MAX]; /* a series for each; of shares, a frequency */
	const char *plural; /* what the series are: "tasks" */
	const char *weight; /* may be NULL: the value that weights a mean */
	const char *unknown; /* may be NULL: a value that becomes the unknown series */
	bool per_cpu; /* a chart for each CPU */
};

/* The row of a list that the report's summary points out: the one with the highest `value`. */
struct highlight_layout {
	const char *label; /* NULL if the list has none */
	const char *detail; /* {NAME} stands for that column's cell */
	const char *value;
	enum quantity quantity;
	bool lowest; /* the row with the lowest value instead */
};

struct list_layout {
	const char *title; /* NULL ends a list */
	struct query_text query; /* LIST_TOTAL() or LIST_WORST() */
	struct highlight_layout highlight;
	size_t chart; /* the index of the chart that shows its stretches */
};

/* The arguments are as for --by and --values; NULL takes the table's default. */
#define LIST_WORST(keys, value) .shape = SHAPE_WORST, .worst = 5, .by = (keys), .values = (value)
#define LIST_TOTAL(keys, all_values) .shape = SHAPE_TOTAL, .by = (keys), .values = (all_values)

struct section_layout {
	const char *title;
	/* Sections stand in rising order of this, with causes above their likely effects. */
	unsigned int rank;
	struct chart_layout charts[CHARTS_MAX + 1];
	struct list_layout lists[LISTS_MAX + 1];
};

#endif
