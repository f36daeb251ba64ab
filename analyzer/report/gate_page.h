/* What the pages and workbooks of a comparison and of a history share. */
#ifndef ANALYZER_REPORT_GATE_PAGE_H
#define ANALYZER_REPORT_GATE_PAGE_H

#include "analyzer/gate/show.h"
#include "formats/output/document.h"

/* The heading and the verdict, what was compared, the why, and then the reasons and warnings. */
void gate_page_begin(const struct showing *showing);
/* Explains the verdicts and the columns of SHOWING, for a reader who has not seen the manual. */
void glossary_add(struct document *document, const struct showing *showing);
/* Adds what was compared: "Base" and "New", or "Runs", or "Builds"; and then "Window". */
void gate_facts_add(struct document *document, const struct showing *showing);
/* What METRIC is, for the caller to free. */
char *metric_meaning(const struct gate_metric *metric);
/*
 * For row INDEX, if it is of power: "1.2 J in a run of 10 s, then 1.1 J in a run of 8 s, as the
 * power model estimates". Otherwise NULL. For the caller to free.
 */
char *energy_text(const struct showing *showing, size_t index);

struct value_range {
	int64_t low, high;
};

/* Start with NO_RANGE. NO_VALUE is passed over. */
#define NO_RANGE ((struct value_range){ INT64_MAX, INT64_MIN })
void value_range_add(struct value_range *range, const int64_t *values, size_t count);
/* An axis spans at least a fifth of its values' size, so that a small change looks small. */
struct value_range value_range_padded(struct value_range range);

#endif
