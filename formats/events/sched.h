/* The scheduler's events. Readers know them too: to decode them fast, or to make them. */
#ifndef FORMATS_EVENTS_SCHED_H
#define FORMATS_EVENTS_SCHED_H

#include "formats/events/tracepoint.h"

/* Why a task left its CPU. */
enum switch_state {
	SWITCH_RUNNABLE, /* R and R+ */
	SWITCH_SLEEPING, /* S, and kernel threads that are idle or parked */
	SWITCH_BLOCKED, /* D */
	SWITCH_STOPPED, /* T and t */
	SWITCH_DEAD, /* Z and X: it never runs again */
};

/* From the letters that the kernel prints, such as "R+" or "D|K". */
enum switch_state switch_state_of_letters(const char *letters, size_t length);
/* From a prev_state whose kernel is unknown. Only the bits that all kernels agree on tell. */
enum switch_state switch_state_of_bits(uint64_t bits);

/*
 * A switch also keeps prev_state as the kernel logged it, since some kernels meant something else
 * by it. Text gives the number that its letters stand for since Linux 4.14, or one of these.
 */
enum {
	LOGGED_PREEMPTED = 0x100,
	LOGGED_X_OR_Z = 0xfffd, /* Versions of trace-cmd disagree on which of the two is which. */
	LOGGED_PRINTED_RUNNABLE, /* Text has lost the number that marks preemption. */
	LOGGED_OTHER, /* Too large a number, or letters that only older kernels have. */
};

static inline uint16_t logged_state_of_bits(uint64_t bits)
{
	return bits < LOGGED_X_OR_Z ? bits : LOGGED_OTHER;
}

/* Priorities are the kernel's: -1 to 139. */
struct task_switch {
	const char *prev_comm, *next_comm;
	int32_t prev_pid, next_pid;
	int32_t prev_prio, next_prio;
	uint8_t prev_state; /* an enum switch_state */
	uint16_t logged_state;
};

/* Of the task that is woken. */
struct wakeup {
	const char *comm;
	int32_t pid, prio;
	int32_t target_cpu; /* as logged, and -1 if it is not; check it before use */
};

struct priority_change {
	const char *comm;
	int32_t pid, oldprio, newprio;
};

struct fork {
	const char *parent_comm, *child_comm;
	int32_t parent_pid, child_pid;
};

struct rename {
	const char *oldcomm, *newcomm;
	int32_t pid; /* PID_UNKNOWN where the kernel leaves it out */
	int32_t oom_score_adj;
};

extern const struct tracepoint sched_switch; /* task_switch */
extern const struct tracepoint sched_waking, sched_wakeup, sched_wakeup_new; /* wakeup */
extern const struct tracepoint sched_pi_setprio; /* priority_change */
extern const struct tracepoint sched_process_fork; /* fork */
extern const struct tracepoint task_rename; /* rename */

/* The task that a task_rename EVENT renames. */
static inline int32_t renamed_pid(const struct event *event)
{
	int32_t pid = EVENT_FIELDS(rename, event)->pid;

	return pid == PID_UNKNOWN ? event->pid : pid;
}

#endif
