/* The gate's results for people: the same cells, aligned for a terminal or as Markdown. */
#ifndef ANALYZER_GATE_TEXT_TABLE_H
#define ANALYZER_GATE_TEXT_TABLE_H

#include "analyzer/gate/show.h"

#define TEXT_COLUMNS_MAX 10

struct text_column {
	const char *heading; /* NULL ends a list */
	enum {
		TEXT_WORD, /* our own, and safe in any markup */
		TEXT_NAME, /* from a trace or from the user */
		TEXT_NUMBER,
	} type;
};

/* Starts zeroed. A cell is its text if that is not NULL, and else its number. */
struct text_line {
	const char *texts[TEXT_COLUMNS_MAX]; /* raw */
	struct short_text numbers[TEXT_COLUMNS_MAX];
	bool fails; /* its first cell stands out */
};

/* A column in which every cell is empty is left out. */
struct text_table {
	const struct text_column *columns;
	const void *rows;
	size_t count;
	const char *folded; /* may be NULL: what to say of the rows that are not shown */
	void (*fill)(const void *rows, size_t index, struct text_line *line);
	const struct summary *summary;
	const struct showing *showing;
};

void text_table_align(const struct text_table *table, struct output *output);
/* It leaves out the last rows if they would not fit a job summary. */
void text_table_markdown(const struct text_table *table, struct output *output);

#endif
