/*
 * A picture of one quantity over a row of named steps, such as builds. It takes whatever width
 * there is, and its text keeps its size. All text is raw.
 */
#ifndef FORMATS_OUTPUT_PAGE_TREND_H
#define FORMATS_OUTPUT_PAGE_TREND_H

#include <stdint.h>

#include "util/output.h"

struct trend {
	struct output *output;
	size_t steps;
	int64_t low, high; /* no value lies outside */
};

/* Call these in their order here. */
void trend_begin(const struct trend *trend);
/* A line of text above the picture, that hangs from the edge before STEP. */
void trend_note(const struct trend *trend, size_t step, const char *label, const char *class);
void trend_begin_plot(const struct trend *trend, const char *description);
/* A line across the picture at VALUE, with its label on the axis. */
void trend_value_tick(const struct trend *trend, int64_t value, const char *label);
/* Marks the steps from FIRST to LAST as those at which something changed. */
void trend_mark(const struct trend *trend, size_t first, size_t last, const char *class);
/* A dashed line before STEP. */
void trend_divider(const struct trend *trend, size_t step);
void trend_line(const struct trend *trend, size_t from, int64_t from_value, size_t to,
		int64_t to_value);
void trend_dot(const struct trend *trend, size_t step, int64_t value, const char *label);
/* Labels the first step, the last, and a few between them. NAMES has one for each step. */
void trend_end(const struct trend *trend, char *const *names);

#endif
