/*
 * All that the machine knows of each thread. Each of its parts keeps some members up, and a thread
 * is freed soon after it has ended, so memory follows the living threads.
 */
#ifndef ANALYZER_MACHINE_THREADS_H
#define ANALYZER_MACHINE_THREADS_H

#include "analyzer/machine/sleep_reason.h"
#include "analyzer/machine/unrecorded_cpus.h"
#include "analyzer/machine/wakers.h"

/* A dead thread is kept for this many further exits, since later events may still name it. */
#define RECENTLY_ENDED_MAX 1024
#define THREAD_SLOTS 4096U

/* A thread's state, which task_states.c keeps up. */
struct task_status {
	struct sched_task who; /* as the latest event named it */
	enum task_state state;
	uint16_t cpu; /* the one that it has or last had, or CPU_UNKNOWN */
	int64_t since;
	int64_t covered; /* its stays so far reach up to here */
	int64_t waking_time; /* of its latest waking */
	struct waker waker; /* the same */
	struct placement placement; /* by its latest wakeup, or as it was preempted */
	int64_t woken; /* with `awaits_cpu`: its waking, or its switch-out if that came later */
	int64_t lifted; /* by a boost, from `prio_before` to a real-time priority */
	int32_t prio_before;
	int64_t unseen_until; /* when it last showed after it may have run on an unrecorded CPU */
	const struct current_stack *stack; /* where it last left its CPU, or NULL */

	bool is_alive; /* if not, only `covered` still holds */
	bool has_priority, is_newborn, has_migrated;
	bool awaits_cpu, was_woken_off_cpu;
	bool has_left_cpu; /* by the latest switch that named it */
	bool was_woken_on_cpu; /* or may have been, and is not yet known to have stayed there */
	bool awaits_wakeup; /* its latest sched_waking has had no sched_wakeup yet */
	/* We saw it leave a CPU. If not, it may be on one whose first switch is still to come. */
	bool is_surely_off_cpu;
	bool slept_unseen; /* it was asleep from `covered` to its waking, in an unknown way */
};

/* The part of a stay in which a limit held its thread back. */
struct throttling {
	int64_t start, end;
	enum limit {
		LIMIT_NONE,
		LIMIT_UNKNOWN,
		LIMIT_CPU_MAX,
		LIMIT_MEMORY_HIGH,
		LIMIT_DEADLINE_RUNTIME,
		LIMIT_RT_RUNTIME,
		LIMITS
	} limit;
};

struct thread_cgroups;
struct thread_timers;

struct thread {
	int32_t pid;
	bool has_ended;
	bool is_boosted; /* it is a normal task that priority inheritance has lifted */

	/* cpu_runs.c: what shows that it cannot have had a CPU all through some run. */
	int64_t last_switch, switch_before; /* the latest two times at which a switch named it */
	int64_t free_since; /* the end of its latest known run, or its birth or death */

	struct task_status status;
	const char *comm; /* task_names.c */
	struct thread_timers *timers; /* timers.c; may be NULL */
	struct thread_cgroups *cgroups; /* cgroups.c; may be NULL */

	/* processes.c */
	int32_t tgid; /* or PID_UNKNOWN */
	bool awaits_fork; /* task_newtask has come, and its sched_process_fork has not */
	int64_t born; /* tells it from other threads of its pid; -1 if that was not recorded */

	/* activities.c */
	struct thread_activity {
		int64_t since, call_start; /* of the innermost activity, and of the outermost */
		const char *function; /* of a work item */
		int32_t number; /* of a system call */
		uint8_t outermost; /* an enum activity_kind */
		bool is_reclaiming, is_compacting;

		struct time_range last_blocked;
		const char
			*caller; /* with `has_blocked_reason`: for the sleep that is still to end */
		bool has_blocked_reason, is_io;
	} activity;

	struct throttling throttling; /* throttles.c: of the stay that is being handed out */
	int64_t preempted_at;
	enum limit limit_at_switch; /* as far as that switch showed one */
	int64_t idle_beside; /* when the CPU that it lost then first went idle, or 0 */

	/* sleep_reasons.c */
	struct sleep_reason sleep_reason; /* by its latest waking */
	const char *roused_by; /* the device that last ended an interruptible sleep, or NULL */
	struct activation {
		bool is_known;
		int64_t time;
		const char *interrupt; /* may be NULL */
	} activation; /* what last set an interrupt thread to work */
};

struct threads {
	struct map by_pid; /* to a struct thread *, which never moves */
	struct thread *newest[THREAD_SLOTS]; /* by a pid's low bits, which spares most hashing */
	int32_t recently_ended[RECENTLY_ENDED_MAX];
	size_t ended_count;
};

void threads_init(struct threads *threads);
void threads_deinit(struct threads *threads);
struct thread *threads_add(struct threads *threads, int32_t pid);
struct thread *threads_look_up(const struct threads *threads, int32_t pid);
/* Frees the thread PID after a while, unless it shows again and someone clears its `has_ended`. */
void threads_note_end(struct threads *threads, int32_t pid);

/* NULL if no event has named it, or it is long dead. */
static inline struct thread *threads_find(const struct threads *threads, int32_t pid)
{
	struct thread *newest = threads->newest[pid % THREAD_SLOTS];

	return newest && newest->pid == pid ? newest : threads_look_up(threads, pid);
}

/* NULL for the idle task, which runs on every CPU at once, and for a pid that no thread can have.
 */
static inline struct thread *threads_get(struct threads *threads, int32_t pid)
{
	if (!pid || !pid_is_possible(pid))
		return NULL;
	return threads_find(threads, pid) ?: threads_add(threads, pid);
}

/* NULL if it has not been met, or is dead. */
static inline const struct task_status *threads_status(const struct threads *threads, int32_t pid)
{
	const struct thread *thread = threads_find(threads, pid);

	return thread && thread->status.is_alive ? &thread->status : NULL;
}

/* Whether THREAD, which may be NULL, is boosted at PRIO. A normal one ends a boost. */
static inline bool thread_check_boost(struct thread *thread, int32_t prio)
{
	if (thread && prio >= FIRST_NORMAL_PRIO)
		thread->is_boosted = false;
	return thread && thread->is_boosted;
}

#endif
