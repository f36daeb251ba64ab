/* What `compare` or `check` found, as one HTML file with every run as a dot. */
#ifndef ANALYZER_REPORT_COMPARISON_PAGE_H
#define ANALYZER_REPORT_COMPARISON_PAGE_H

#include "analyzer/gate/comparison.h"
#include "util/output.h"

/* It needs neither a script nor a library, so every build can write it. */
struct error *comparison_page_write(const struct comparison *comparison,
				    struct output *output) MUST_CHECK;

#endif
