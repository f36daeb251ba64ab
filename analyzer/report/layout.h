/* The sections of a report, from the tables' declarations. */
#ifndef ANALYZER_REPORT_LAYOUT_H
#define ANALYZER_REPORT_LAYOUT_H

#include "analyzer/declare/analysis.h"
#include "formats/output/document.h"

/* The tables that have a section, in the report's order, then NULL. The caller frees it. */
const struct analysis **sections_in_order(void);

/* The index of the column NAME, which a layout names and its table therefore has. */
size_t column_index(const struct column *columns, size_t count, const char *name);

#endif
