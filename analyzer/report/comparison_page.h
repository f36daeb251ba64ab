/* What `compare` or `check` found, as one HTML file with every run as a dot. */
#ifndef ANALYZER_REPORT_COMPARISON_PAGE_H
#define ANALYZER_REPORT_COMPARISON_PAGE_H

#include "analyzer/gate/show.h"

/* It needs neither a script nor a library, so every build can write it. */
struct error *comparison_page_write(const struct showing *showing) MUST_CHECK;

#endif
