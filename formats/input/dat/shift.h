/*
 * Uses libtracecmd to put a guest's times on the host's clock. The library only takes files, and it
 * crashes on cut ones, misses some losses, and does not shift instances. So it never sees the
 * user's file. We make a small one for it, with the clock samples and an empty record for each
 * time.
 */
#ifndef FORMATS_INPUT_DAT_SHIFT_H
#define FORMATS_INPUT_DAT_SHIFT_H

#include "formats/input/ring/ring.h"

/* One comparison of a guest CPU's clock with the host's. */
struct clock_sample {
	uint64_t time, offset, scaling, fraction;
};

struct shift {
	uint32_t flags; /* of the option */
	const struct clock_sample *samples; /* at least one, with times from 0 to INT64_MAX */
	size_t sample_count;
	struct time_correction correction; /* applied afterwards */
};

/* Fails in a build without libtracecmd. */
struct error *shift_check(void) MUST_CHECK;
/* TIMES are in order. Any thread may call this. */
struct error *shift_times(const struct shift *shift, uint64_t *times, size_t count) MUST_CHECK;

#endif
