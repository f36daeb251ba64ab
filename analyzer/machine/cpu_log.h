/* Who had a CPU in the recent past: its tasks' runs, or its interrupt handlers. */
#ifndef ANALYZER_MACHINE_CPU_LOG_H
#define ANALYZER_MACHINE_CPU_LOG_H

#include "analyzer/machine/slices.h"
#include "util/time_ranges.h"

struct occupant {
	int64_t start, end;
	const char *name;
	int32_t pid, prio; /* of a task */
};

/* In order, and apart. Time that none covers is unknown. Starts zeroed; free `at`. */
struct cpu_log {
	struct occupant *at;
	size_t count, capacity, cursor;
};

/* It is best added in time order. */
static inline void cpu_log_add(struct cpu_log *log, struct occupant occupant)
{
	if (occupant.start >= occupant.end)
		return;

	struct occupant *place = VECTOR_PUSH(log);

	for (; place > log->at && place[-1].start > occupant.start; place--)
		*place = place[-1];
	*place = occupant;
}

/* Adds RUN, if its task is known. */
static inline void cpu_log_add_run(struct cpu_log *log, const struct slice *run)
{
	if (run->run.is_known)
		cpu_log_add(log, (struct occupant){ run->start, run->end, run->task.comm,
						    run->task.pid, run->task.prio });
}

/*
 * Takes the first piece off the time from *START to END, and moves *START to its end. Returns who
 * had that piece, or NULL if none is known to.
 */
static inline const struct occupant *cpu_log_next(struct cpu_log *log, int64_t *start, int64_t end)
{
	size_t index = VECTOR_SEEK(log, *start);
	const struct occupant *next = index < log->count ? &log->at[index] : NULL;

	if (next && next->start <= *start) {
		*start = MIN(next->end, end);
		return next;
	}
	*start = next ? MIN(next->start, end) : end;
	return NULL;
}

#endif
