/* The steps of the machine's way to sleep and back. */
#ifndef FORMATS_EVENTS_SUSPEND_H
#define FORMATS_EVENTS_SUSPEND_H

#include "formats/events/tracepoint.h"

struct suspend_step {
	const char *action; /* such as "machine_suspend"; NULL if the recording lacks its text */
	int32_t val;
	uint8_t start; /* 1 at the step's begin, and 0 at its end */
};

extern const struct tracepoint suspend_resume;
/*
 * Android makes this of suspend_resume, and Perfetto records it. Only `start` is set: 1 before the
 * machine sleeps, and 0 once its clocks have caught up.
 */
extern const struct tracepoint suspend_resume_minimal;

#endif
