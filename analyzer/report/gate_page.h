/* What the pages and workbooks of a comparison and of a history share. */
#ifndef ANALYZER_REPORT_GATE_PAGE_H
#define ANALYZER_REPORT_GATE_PAGE_H

#include "analyzer/gate/show.h"
#include "formats/output/document.h"

/* The heading and the summary, then the reasons, the warnings and the window. */
void gate_page_begin(const struct showing *showing);
/* Explains the verdicts and the columns of SHOWING, for a reader who has not seen the manual. */
void glossary_add(struct document *document, const struct showing *showing);

#endif
