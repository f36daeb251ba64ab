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
	size_t count, capacity;
};

/* It is best added in time order. */
void cpu_log_add(struct cpu_log *log, struct occupant occupant);
/* Adds RUN, if its task is known. */
void cpu_log_add_run(struct cpu_log *log, const struct slice *run);

/*
 * Takes the first piece off the time from *START to END, and moves *START to its end. Returns who
 * had that piece, or NULL if none is known to.
 */
const struct occupant *cpu_log_next(const struct cpu_log *log, int64_t *start, int64_t end);

#endif
