/* The events that tell what the kernel is doing for a thread. */
#ifndef FORMATS_EVENTS_ACTIVITY_H
#define FORMATS_EVENTS_ACTIVITY_H

#include "formats/events/tracepoint.h"

struct system_call {
	int64_t id;
};

struct work_item {
	const char *function;
};

extern const struct tracepoint sys_enter, sys_exit; /* system_call */
extern const struct tracepoint workqueue_execute_start; /* work_item */

#endif
