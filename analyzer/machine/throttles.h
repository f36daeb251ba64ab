/*
 * When a limit held a thread back. No tracepoint says so, and the thread only seems to wait. This
 * part sees each stay before the tables do, and sets its thread's `throttling`.
 */
#ifndef ANALYZER_MACHINE_THROTTLES_H
#define ANALYZER_MACHINE_THROTTLES_H

#include "analyzer/machine/processes.h"
#include "analyzer/machine/task_states.h"

/* The fair scheduler lets no task keep a CPU for this long from one of at least its weight. */
#define UNFAIR_RUN (25 * NS_PER_MS)

/* By enum limit; NULL if the recording does not tell which it was. */
extern const char *const limit_names[LIMITS];

struct throttles {
	const struct task_states *states;
	const struct processes *processes;
	VECTOR(struct throttled_cpu) cpus;
	/* The latest of a few processes, by their ids' low bits. `end` is INT64_MAX while it lasts.
	 */
	struct throttled_process {
		int32_t tgid, pid;
		struct throttling throttling;
	} throttled[64];
	int64_t refilled[LIMITS]; /* when a timer last gave new runtime */
	struct memo kinds; /* by a timer's function or by a stack, the limit that it belongs to */
};

extern const struct subscription throttle_events[];

#endif
