/* Sums of time for warnings, which should speak only of the window. */
#ifndef ANALYZER_MACHINE_WINDOW_TIME_H
#define ANALYZER_MACHINE_WINDOW_TIME_H

#include "analyzer/declare/analysis.h"

/* Adds the part of START to END that lies in the window to *SUM, which stops at TIME_MAX. */
static inline void add_window_time(const struct context *context, int64_t *sum, int64_t start,
				   int64_t end)
{
	int64_t length = MIN(end, context->window_end) - MAX(start, context->window_start);

	*sum = MIN(*sum + MAX(length, 0), TIME_MAX);
}

#endif
