/* Scheduling classes and priorities as users know them. */
#ifndef ANALYZER_MACHINE_PRIORITY_H
#define ANALYZER_MACHINE_PRIORITY_H

#include "analyzer/declare/analysis.h"
#include "formats/events/sched.h"

/* The kernel's priorities run down from -1 (deadline); from here on they are not real-time. */
#define FIRST_NORMAL_PRIO 100
#define IDLE_TASK_PRIO 120

/* The keys that tables of tasks start with. */
enum {
	SCHED_CPU,
	SCHED_CLASS,
	SCHED_PRIO,
	SCHED_PID,
	SCHED_COMM,
	SCHED_KEYS
};
extern const char *const sched_classes[];
#define SCHED_KEY_DECLARATIONS                                                             \
	[SCHED_CPU] = { "cpu", KEY_NUMBER, "the CPU that the task ran on" },               \
	[SCHED_CLASS] = { "class", KEY_TEXT, "its scheduling class", sched_classes },      \
	[SCHED_PRIO] = { "prio", KEY_NUMBER, "its real-time priority, as chrt shows it" }, \
	[SCHED_PID] = { "pid", KEY_NUMBER, "its thread id" },                              \
	[SCHED_COMM] = { "comm", KEY_TEXT, "its name" }

struct sched_task {
	const char *comm;
	int32_t pid, prio;
	bool boosted;
	bool in_cokernel; /* Xenomai runs it, and not Linux */
};

/* Member by member, because copying a struct that was just put together stalls the processor. */
ALWAYS_INLINE void sched_task_set(struct sched_task *to, struct sched_task task)
{
	to->comm = task.comm;
	to->pid = task.pid;
	to->prio = task.prio;
	to->boosted = task.boosted;
	to->in_cokernel = task.in_cokernel;
}

/* migration/N, which looks like a FIFO task of the highest priority. */
bool is_stop_task(const struct sched_task *task);

static inline const char *sched_class_of(const struct sched_task *task)
{
	/* In the order of `sched_classes`. */
	enum {
		BOOSTED,
		DEADLINE,
		STOP,
		REAL_TIME,
		NORMAL,
		IDLE,
		XENOMAI
	};

	if (task->in_cokernel)
		return sched_classes[XENOMAI];
	if (task->prio >= FIRST_NORMAL_PRIO)
		return sched_classes[task->pid ? NORMAL : IDLE];
	if (task->boosted)
		return sched_classes[BOOSTED];
	if (task->prio < 0)
		return sched_classes[DEADLINE];
	return sched_classes[is_stop_task(task) ? STOP : REAL_TIME];
}

/* The class is left unknown unless it is among the USED keys. */
ALWAYS_INLINE void sched_keys(key_value *keys, key_mask used, unsigned int cpu,
			      const struct sched_task *task)
{
	bool has_priority = task->prio >= 0 && task->prio < FIRST_NORMAL_PRIO;

	keys[SCHED_CPU] = cpu;
	keys[SCHED_CLASS] =
		used & KEY_BIT(SCHED_CLASS) ? key_text(sched_class_of(task)) : KEY_UNKNOWN;
	keys[SCHED_PRIO] =
		has_priority ? (key_value)(FIRST_NORMAL_PRIO - 1 - task->prio) : KEY_UNKNOWN;
	keys[SCHED_PID] = key_pid(task->pid);
	keys[SCHED_COMM] = key_text(task->comm);
}

/* pid 0 is the idle task, though some kernels log it with a real-time priority. */
static inline int32_t true_prio(int32_t pid, int32_t logged_prio)
{
	return pid ? logged_prio : IDLE_TASK_PRIO;
}

/* These two leave out whether it is boosted. */
static inline struct sched_task switched_out(const struct event *event)
{
	const struct task_switch *change = EVENT_FIELDS(task_switch, event);

	return (struct sched_task){ change->prev_comm, change->prev_pid,
				    true_prio(change->prev_pid, change->prev_prio) };
}

static inline struct sched_task switched_in(const struct event *event)
{
	const struct task_switch *change = EVENT_FIELDS(task_switch, event);

	return (struct sched_task){ change->next_comm, change->next_pid,
				    true_prio(change->next_pid, change->next_prio) };
}

#endif
