/*
 * What every task is doing at every moment. Each task's life is cut into stays, which are handed
 * over in order, with no holes and no overlap. What the recording cannot tell is a stay too.
 */
#ifndef ANALYZER_MACHINE_TASK_STATES_H
#define ANALYZER_MACHINE_TASK_STATES_H

#include "analyzer/machine/cpu_runs.h"
#include "analyzer/machine/priority.h"
#include "analyzer/machine/timers.h"
#include "analyzer/machine/unrecorded_cpus.h"

enum task_state {
	TASK_UNKNOWN,
	TASK_RUNNING,
	TASK_WOKEN, /* from its waking, or its birth, to its switch-in */
	TASK_PREEMPTED, /* switched out while runnable */
	TASK_SLEEPING,
	TASK_BLOCKED,
	TASK_STOPPED,
};

/* The names of the states after the unknown one; ends with NULL. */
extern const char *const task_state_names[];

static inline bool state_is_runnable(enum task_state state)
{
	return state == TASK_WOKEN || state == TASK_PREEMPTED;
}

static inline bool state_is_asleep(enum task_state state)
{
	return state >= TASK_SLEEPING;
}

struct task {
	struct sched_task who; /* as the latest event named it */
	bool has_priority;
	enum task_state state;
	int64_t since;
	uint16_t cpu; /* the one that it has or last had, or CPU_UNKNOWN */
	int64_t waking_time; /* of its latest waking */
	struct waker waker; /* the same */
	struct placement placement; /* by its latest wakeup, or as it was preempted */
	int64_t unseen_until; /* when it last showed after it may have run on an unrecorded CPU */

	int64_t covered; /* its stays so far reach up to here */
	bool is_newborn;
	bool was_woken_on_cpu; /* and is not yet known to have stayed there */
	bool awaits_wakeup; /* its latest sched_waking has had no sched_wakeup yet */
	bool is_surely_off_cpu; /* when it is woken: it is not on a CPU that has had no switch yet
				 */
	bool slept_unseen; /* it was asleep from `covered` to its waking, in an unknown way */
	bool has_migrated;
};

struct stay {
	const struct task *task;
	enum task_state state;
	int64_t start, end;
	uint16_t cpu; /* that it ran on, or that it got in the end; or CPU_UNKNOWN */
	bool was_woken; /* it was asleep, and task->waker ended that */
	bool has_migrated; /* it is running, on another CPU than the time before */
	bool is_cut; /* it was still going on at a gap, a suspend or the end of the recording */
};

/* Any of these may be NULL. */
struct task_watcher {
	void (*on_stay)(void *owner, const struct stay *stay);
	/* Comes before the stays that end at the same time. */
	void (*on_run)(void *owner, const struct cpu_run *run);
	/* TASK has its new waker, and still its old state. EXPIRY is as from timers_on_waking(). */
	void (*on_waking)(void *owner, const struct task *task, const struct expiry *expiry,
			  const struct event *event);
	/* WAS_RACED: it was woken on its way to sleep, before its last switch-out. */
	void (*on_switch_in)(void *owner, const struct task *task, bool was_raced);
	/* A new thread has got PID. PARENT is PID_UNKNOWN if the recording does not tell. */
	void (*on_birth)(void *owner, int32_t pid, int32_t parent, int64_t time);
};

struct task_states {
	const struct context *context;
	const struct task_watcher *watcher;
	void *owner;

	struct map tasks; /* the living, by pid */
	struct map deaths; /* by pid, how far the stays of its last dead task reach */
	struct cpu_runs runs;
	struct unrecorded_cpus cpus;
	/* Each of these is kept up only if the owner subscribes to its events. */
	struct interrupts interrupts;
	struct timers timers;

	struct suspends suspends;
	struct time_ranges gaps, suspended; /* in order, and apart */
	bool has_wakeups;
};

void task_states_init(struct task_states *states, const struct context *context,
		      const struct task_watcher *watcher, void *owner);
void task_states_deinit(struct task_states *states);
/* Ends every stay at the end of the recording. */
void task_states_finish(struct task_states *states);

extern const struct subscription task_state_events[];

/* NULL if it has not been met, or is dead. The address holds until the next event. */
const struct task *task_states_find(const struct task_states *states, int32_t pid);
/* Whether a task with this pid has died. A new one may have got the pid since. */
bool task_states_has_died(const struct task_states *states, int32_t pid);
/* Whether a gap in the scheduler's events, or a suspend, overlaps the time from START to END. */
bool task_states_has_gap(const struct task_states *states, int64_t start, int64_t end);
bool task_states_has_suspend(const struct task_states *states, int64_t start, int64_t end);
/* Whether TASK may have run on a CPU that was not recorded, at some time after START. */
bool task_states_lost_sight(const struct task_states *states, const struct task *task,
			    int64_t start);
/* TASK's state, unless a gap or a suspend has made that unknown by NOW. */
enum task_state task_states_now(const struct task_states *states, const struct task *task,
				int64_t now);
/* The start of the oldest stay in which a task still waits for a CPU, or NOW. */
int64_t task_states_oldest_wait(const struct task_states *states, int64_t now);

#endif
