/*
 * What every task is doing at every moment. Each task's life is cut into stays, which are handed
 * over in order, with no holes and no overlap. What the recording cannot tell is a stay too.
 */
#ifndef ANALYZER_MACHINE_TASK_STATES_H
#define ANALYZER_MACHINE_TASK_STATES_H

#include "analyzer/machine/cpu_runs.h"
#include "analyzer/machine/timers.h"

/* The names of the states after the unknown one; ends with NULL. */
extern const char *const task_state_names[];

struct task_states {
	const struct context *context;
	struct threads *threads;
	const struct watchers *watchers;
	struct unrecorded_cpus cpus;
	/* Each is NULL unless it is kept up. Wakers are found only with both. */
	struct timers *timers;
	const struct interrupts *interrupts;

	VECTOR(uint64_t) used_pids; /* a bit for each that a dead thread had */
	struct time_ranges gaps, suspended; /* in order, and apart */
	bool has_wakeups;
};

extern const struct subscription task_state_events[];

#define STAYS(handler) SLICES(task_state_events, SLICE_STAY, handler)
#define WAKEUPS(handler) SLICES(task_state_events, SLICE_WAKEUP, handler)

/* Ends every stay at the end of the recording. */
void task_states_finish(struct task_states *states);
void task_states_deinit(struct task_states *states);

/* Whether a gap in the scheduler's events, or a suspend, overlaps the time from START to END. */
bool task_states_has_gap(const struct task_states *states, int64_t start, int64_t end);
bool task_states_has_suspend(const struct task_states *states, int64_t start, int64_t end);
/* Whether TASK may have run on a CPU that was not recorded, at some time after START. */
bool task_states_lost_sight(const struct task_states *states, const struct task_status *task,
			    int64_t start);
/* TASK's state, unless a gap or a suspend has made that unknown by NOW. */
enum task_state task_states_now(const struct task_states *states, const struct task_status *task,
				int64_t now);
/* The start of the oldest stay in which a task still waits for a CPU, or NOW. */
int64_t task_states_oldest_wait(const struct task_states *states, int64_t now);

#endif
