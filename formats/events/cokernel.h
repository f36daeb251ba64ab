/*
 * Xenomai's real-time cores: Cobalt in version 3, and EVL in version 4. Such a co-kernel takes a
 * CPU from Linux with no sched_switch, and has a switch event of its own.
 */
#ifndef FORMATS_EVENTS_COKERNEL_H
#define FORMATS_EVENTS_COKERNEL_H

#include "formats/events/tracepoint.h"

/* A higher priority is more urgent. Xenomai 3.0 logs only the names. */
struct cokernel_thread {
	const char *name;
	int32_t pid; /* or PID_UNKNOWN */
	int32_t prio; /* or -1 */
};

struct cokernel_switch {
	struct cokernel_thread prev, next;
};

extern const struct tracepoint cobalt_switch_context, evl_switch_context;
/* These only show that a co-kernel is at work. */
extern const struct tracepoint cobalt_schedule, evl_schedule;

/* Whether THREAD is the root thread, which stands for all of Linux on its CPU. */
bool cokernel_thread_is_linux(const struct cokernel_thread *thread);

#endif
