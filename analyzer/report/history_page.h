/* A history as one page, with a picture of each metric that changed. */
#ifndef ANALYZER_REPORT_HISTORY_PAGE_H
#define ANALYZER_REPORT_HISTORY_PAGE_H

#include "analyzer/gate/show.h"

void show_history_page(const struct showing *showing);

#endif
