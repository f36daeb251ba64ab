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

#endif
