/* What the pages of a comparison and of a history share. */
#ifndef ANALYZER_REPORT_GATE_PAGE_H
#define ANALYZER_REPORT_GATE_PAGE_H

#include "analyzer/gate/show.h"

/* The heading and the raw SUMMARY, then the reasons, the warnings and the window. */
void gate_page_begin(const struct showing *showing, const char *title, const char *summary,
		     bool is_good);

#endif
