/*
 * What the machine hands out. A slice is a finished stretch of time, or a moment if its start is
 * its end. Whoever wants a kind of slice lists it among its subscriptions, beside its tracepoints.
 */
#ifndef ANALYZER_MACHINE_SLICES_H
#define ANALYZER_MACHINE_SLICES_H

#include "analyzer/machine/priority.h"

enum slice_kind {
	/* These point to nothing that changes, so they can be copied to another thread. */
	SLICE_RUN, /* a task's time on a CPU, as far as it had one priority */
	SLICE_STAY, /* a thread's time in one state */
	SLICE_WAKEUP, /* a woken thread's wait for a CPU */
	SLICE_HANDLER, /* time that an interrupt handler had to itself */
	SLICE_HALF_A_HANDLER, /* time in which a handler ran whose entry or exit is missing */
	SLICE_ACTIVITY, /* time in which the kernel did one thing for a thread, or nothing */
	SLICE_FAULT, /* a page fault begins; no event tells its end */
	SLICE_BLOCKED_REASON, /* an uninterruptible sleep, as sched_blocked_reason describes it */
	SLICE_POWER, /* a CPU's frequency or idle state changes */
	SLICE_SUSPEND, /* the machine suspends or resumes */
	SLICE_EXIT, /* a sign that a thread has ended */
	SLICE_SAMPLE, /* where a profiler found a CPU; its `task` has no priority */
	/* These point into the machine, so only a live subscription can have them. */
	SLICE_WAKING, /* `thread` has its new waker, and still its old state */
	SLICE_SWITCH_IN,
	SLICE_BIRTH,
	SLICE_TIMER_SET, /* `task.pid` had the CPU while a timer was set */
	SLICE_TIMER_RELEASE,
	SLICE_END, /* the recording has ended, and the threads are still as it left them */
	SLICE_KINDS
};

enum task_state {
	TASK_UNKNOWN,
	TASK_RUNNING,
	TASK_WOKEN, /* from its waking, or its birth, to its switch-in */
	TASK_PREEMPTED, /* switched out while runnable */
	TASK_SLEEPING,
	TASK_BLOCKED,
	TASK_STOPPED,
};

static inline bool state_is_runnable(enum task_state state)
{
	return state == TASK_WOKEN || state == TASK_PREEMPTED;
}

static inline bool state_is_asleep(enum task_state state)
{
	return state >= TASK_SLEEPING;
}

/* A recording may have any of these for one thread, in this order. */
enum exit_sign {
	/* It entered do_exit(), and returns from nothing that is open. It may still take locks. */
	EXIT_BEGUN,
	EXIT_LAST_SWITCH, /* it left its CPU for good */
	EXIT_ID_REUSED, /* a new thread got the id, so any earlier one with that id is gone */
};

/* What hides how long a woken thread waited. */
enum wakeup_flaw {
	WAKEUP_IS_WHOLE,
	WAKEUP_ON_UNRECORDED_CPU,
	WAKEUP_ACROSS_GAP,
	WAKEUP_ACROSS_SUSPEND,
	WAKEUP_FLAWS
};

/* A later one may lie inside an earlier one. */
enum activity_kind {
	IN_NOTHING_KNOWN,
	IN_USER_CODE,
	IN_SYSTEM_CALL,
	IN_WORK_ITEM,
	IN_PAGE_FAULT,
	IN_RECLAIM,
	IN_COMPACTION,
};

struct power_state {
	key_value khz, idle_state; /* or KEY_UNKNOWN */
	enum activity {
		ACTIVITY_UNKNOWN,
		ACTIVITY_ACTIVE,
		ACTIVITY_IDLE,
		ACTIVITY_OFFLINE,
		ACTIVITY_SUSPENDED,
	} activity;
};

struct current_stack;
struct expiry;
struct segments;
struct thread;
struct timer_release;

struct slice {
	int64_t start, end;
	struct sched_task task; /* with the name that it has at the end */
	struct thread *thread; /* only for a live subscription; NULL if it is no thread's */
	uint16_t cpu; /* that a stay ran on, or got in the end; or CPU_UNKNOWN */
	uint8_t kind;
	union {
		struct {
			bool is_known; /* if not, only `frequencies` says more */
			bool is_undated; /* its priority changed with no event; `task` has the
					    higher */
			/* With RUN_FREQUENCIES: its parts, and the frequency at its end. */
			const struct segments *frequencies;
			key_value frequency;
		} run;
		struct {
			const struct current_stack *stack; /* where it last left its CPU, or NULL */
			const char *waker_name;
			int32_t waker_pid;
			uint8_t state;
			uint8_t waker; /* an enum waker_kind */
			bool has_priority;
			bool was_woken; /* it was asleep, and the waker ended that */
			bool has_migrated; /* it is running, on another CPU than the time before */
			bool is_cut; /* by a gap, a suspend or the end of the recording */
			bool is_soft_waker, waker_lacks_context; /* as in struct waker */
		} stay;
		/* It has a CPU only if it ended with a switch-in, as it should. */
		struct {
			int64_t lifted; /* when a boost last made the thread real-time */
			int32_t prio_before; /* that boost */
			enum wakeup_flaw flaw;
			bool is_at_end; /* of the recording */
			bool is_sure; /* the thread is known to have been off its CPU */
			bool has_switched; /* any switch has named the thread */
		} wakeup;
		/* `task` has the handler's name, and the pid on whose stack it ran. */
		struct {
			int64_t entry, exit, own_time; /* of the whole call */
			int32_t irq;
			bool is_soft, is_last_part;
		} handler;
		struct {
			const char *symbol, *callchain, *user_symbol; /* as in current_stack */
		} sample;
		struct {
			const char *name; /* NULL for a system call that has none */
			int64_t call_start; /* of a system call, which others may cut up */
			int32_t number; /* the same */
			uint8_t kind; /* an enum activity_kind */
		} activity;
		bool is_file_fault; /* The same fault may have been handed out without this, too. */
		struct {
			const char *caller; /* may be NULL */
			bool is_io;
		} blocked;
		struct power_state power;
		bool is_suspended;
		enum exit_sign exit;
		struct {
			const struct expiry *expiry; /* of the timer that made it, or NULL */
			const struct event *event;
		} waking;
		bool was_raced; /* a switch-in of a thread that was woken on its way to sleep */
		int32_t parent; /* of a birth; PID_UNKNOWN if the recording does not tell */
		const struct timer_release *release;
	};
};

/* Who gets each kind of slice, in the order in which they subscribed. Starts zeroed. */
struct watchers {
	VECTOR(struct watcher) of[SLICE_KINDS];
};

static inline void watchers_add(struct watchers *watchers, struct watcher watcher)
{
	*VECTOR_PUSH(&watchers->of[watcher.kind]) = watcher;
}

static inline void watchers_deinit(struct watchers *watchers)
{
	for (size_t kind = 0; kind < SLICE_KINDS; kind++)
		free(watchers->of[kind].at);
}

static inline bool is_watched(const struct watchers *watchers, enum slice_kind kind)
{
	return watchers->of[kind].count;
}

static inline void hand_out(const struct watchers *watchers, const struct slice *slice)
{
	const struct watcher *watcher = watchers->of[slice->kind].at;

	for (size_t left = watchers->of[slice->kind].count; left; left--, watcher++)
		watcher->on_slice(watcher->state, slice);
}

/* Sets only what all slices have, since clearing the whole would cost more than most watchers. */
ALWAYS_INLINE void slice_init(struct slice *slice, enum slice_kind kind, int64_t start, int64_t end,
			      unsigned int cpu, struct thread *thread)
{
	slice->start = start;
	slice->end = end;
	slice->thread = thread;
	slice->cpu = cpu;
	slice->kind = kind;
}

#endif
