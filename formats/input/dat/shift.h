/* The arithmetic that puts a guest's time on the host's clock, as `trace-cmd report` does. */
#ifndef FORMATS_INPUT_DAT_SHIFT_H
#define FORMATS_INPUT_DAT_SHIFT_H

#include "formats/input/ring/ring.h"

/* A comparison of the clocks. At TIME, the host's read (time * scaling >> fraction) + offset. */
struct clock_sample {
	uint64_t time; /* up to TIME_MAX */
	int64_t offset;
	uint64_t scaling;
	uint64_t fraction; /* below 64 */
};

/* Those of one CPU, in order of time. No two have the same time, and there may be none. */
struct clock_samples {
	struct clock_sample *at;
	size_t count, capacity;
};

struct shift {
	bool interpolates; /* If not, the offset changes in a step at each sample. */
	struct time_correction correction; /* applied afterwards */
};

/* TIME is from 0 to TIME_MAX. So is the result, or else it is -1. */
int64_t shift_time(const struct shift *shift, const struct clock_samples *samples, int64_t time);

#endif
