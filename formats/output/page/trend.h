/* A picture of one quantity over a row of numbered steps, such as builds. All text is raw. */
#ifndef FORMATS_OUTPUT_PAGE_TREND_H
#define FORMATS_OUTPUT_PAGE_TREND_H

#include <stdint.h>

#include "util/output.h"

struct trend {
	struct output *output;
	size_t steps;
	int64_t low, high; /* no value lies outside */
};

void trend_begin(const struct trend *trend, const char *description);
/* A line across the picture at VALUE, with its label on the axis. */
void trend_value_tick(const struct trend *trend, int64_t value, const char *label);
/* Labels the first step, the last, and a few between them. NAMES has one for each step. */
void trend_step_ticks(const struct trend *trend, const char *const *names);
void trend_dot(const struct trend *trend, size_t step, int64_t value, const char *label);
/* Marks the steps from FIRST to LAST as those at which something changed. */
void trend_mark(const struct trend *trend, size_t first, size_t last, const char *label,
		bool is_bad);
/* A dashed line after STEP. */
void trend_divider(const struct trend *trend, size_t step, const char *label);
void trend_line(const struct trend *trend, size_t from, int64_t from_value, size_t to,
		int64_t to_value);
void trend_end(const struct trend *trend);

#endif
