/*
 * What `report` shows of a table: its charts and its short lists, as data. A column goes by its
 * name without a time unit, as in "wait_max".
 */
#ifndef ANALYZER_DECLARE_CHART_H
#define ANALYZER_DECLARE_CHART_H

#include "analyzer/declare/query_text.h"
#include "formats/output/chart_style.h"

#define CHARTS_MAX 5
#define LISTS_MAX 6
#define CHART_KEYS_MAX 2

/*
 * A chart's steps are usually far wider than a stall, so some charts also give a value for just the
 * stall's time.
 */
enum figure_in_stall {
	IN_STALL_NOTHING,
	IN_STALL_LENGTH, /* of one of this table's stalls, under its task's name */
	IN_STALL_MISS, /* 1 if that one missed its deadline */
	IN_STALL_MEAN, /* over the time of any stall */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order suits their declarations */
struct chart_layout {
	const char *title; /* NULL ends a list */
	enum chart_style style;
	enum quantity quantity;
	const char *value;
	const char *keys[CHART_KEYS_MAX]; /* a series for each */
	const char *plural; /* what the series are, as in "tasks"; these share their colours */
	const char *weight; /* may be NULL: the value that weights a mean */
	const char *unknown; /* may be NULL: a value that becomes the unknown series */
	/*
	 * Without `by`, the chart is drawn from the rows of the table's CSV, and can use only the
	 * default keys and values.
	 */
	struct query_text query;
	enum figure_in_stall in_stall;
	struct query_text stays; /* for IN_STALL_MEAN: a LIST_WORST() by its key and its value */
	bool per_cpu; /* a chart for each CPU */
	bool per_series; /* a chart for each series, because they have no scale in common */
	bool is_detail; /* the page folds it away until it is asked for */
	bool is_optional; /* it is left out if it would be empty */
};

/* The row of a list that the report's summary points out: the one with the highest `value`. */
struct highlight_layout {
	const char *label; /* NULL if the list has none */
	/*
	 * {NAME} stands for that column's cell, and a part in [] is left out if its cell is empty.
	 * This is also the caption of each listed stretch.
	 */
	const char *detail;
	const char *value;
	enum quantity quantity;
	bool lowest; /* the row with the lowest value instead */
};

struct list_layout {
	const char *title; /* NULL ends a list */
	struct query_text query; /* LIST_TOTAL() or LIST_WORST() */
	struct highlight_layout highlight;
	size_t chart; /* the index of the chart that shows its stretches */
	/*
	 * Not 0 if its stretches are the table's stalls, which the report then explains. Where
	 * several tables show one event, the finding is that of the lowest rank.
	 */
	unsigned int stall_rank;
	const char *table; /* may be NULL: the table to ask, if not the section's own */
	/* May be NULL. All its stretches are shaded in the section's charts, under this name. */
	const char *marks;
	/* May be NULL. The list is left out unless some row has something in this column. */
	const char *needs;
};

/* The arguments are as for --by and --values; NULL takes the table's default. */
#define LIST_WORST(keys, value) .shape = SHAPE_WORST, .worst = 5, .by = (keys), .values = (value)
#define CHART_ROWS(keys, all_values) .by = (keys), .values = (all_values)
#define ONLY_WHERE(condition) .where = (const char *const[]){ condition }, .where_count = 1
#define LIST_TOTAL(keys, all_values) .shape = SHAPE_TOTAL, .by = (keys), .values = (all_values)

struct section_layout {
	const char *title;
	/* Sections stand in rising order of this, with causes above their likely effects. */
	unsigned int rank;
	struct chart_layout charts[CHARTS_MAX + 1];
	struct list_layout lists[LISTS_MAX + 1];
};

#endif
