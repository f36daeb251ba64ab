/* The gate's results for people: the same cells, aligned for a terminal or as Markdown. */
#ifndef ANALYZER_GATE_TEXT_TABLE_H
#define ANALYZER_GATE_TEXT_TABLE_H

#include "analyzer/gate/show.h"

/* The first COUNT rows of SHOWING. A column in which every cell is empty is left out. */
struct text_table {
	const struct showing *showing;
	const struct shown_column *columns;
	size_t count;
	const char *folded; /* may be NULL: what to say of the rows that are not shown */
};

void text_table_align(const struct text_table *table);
/* It leaves out the last rows if they would not fit a job summary. */
void text_table_markdown(const struct text_table *table);

#endif
