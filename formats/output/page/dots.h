/* A small picture of two sets of values on one axis, a line of dots for each set. */
#ifndef FORMATS_OUTPUT_PAGE_DOTS_H
#define FORMATS_OUTPUT_PAGE_DOTS_H

#include <stdint.h>

#include "util/output.h"

struct dot_axis {
	int64_t low, high;
};

/* All text is raw. SET is 0 or 1, and each has a shape as well as a colour. */
void dots_begin(struct output *output, const char *low_label);
/* INDEX moves the dot a little up or down, so that equal values do not hide each other. */
void dots_add(struct output *output, const struct dot_axis *axis, size_t set, size_t index,
	      int64_t value, const char *label);
/* A stroke across the set's line. */
void dots_mark(struct output *output, const struct dot_axis *axis, size_t set, int64_t value);
void dots_end(struct output *output, const char *high_label);

#endif
