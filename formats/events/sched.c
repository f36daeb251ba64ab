#include "formats/events/sched.h"

enum switch_state switch_state_of_letters(const char *letters, size_t length)
{
	switch (length ? *letters : 'S') {
	case 'R':
		return length == 1 || (length == 2 && letters[1] == '+') ? SWITCH_RUNNABLE
									 : SWITCH_SLEEPING;
	case 'D':
		/* Before 4.14, an idle kernel thread is "D|N". */
		return memchr(letters, 'N', length) ? SWITCH_SLEEPING : SWITCH_BLOCKED;
	case 'T':
	case 't':
		return SWITCH_STOPPED;
	case 'X':
	case 'Z':
	case 'x':
		return SWITCH_DEAD;
	default:
		return SWITCH_SLEEPING;
	}
}

enum switch_state switch_state_of_bits(uint64_t bits)
{
	/* The low eight bits have always been states, and the mark of preemption lies above. */
	if (!(bits & 0xff))
		return SWITCH_RUNNABLE;
	if (bits & 0x30)
		return SWITCH_DEAD;
	if (bits & 0xc)
		return SWITCH_STOPPED;
	return (bits & 0x402) == 2 ? SWITCH_BLOCKED : SWITCH_SLEEPING;
}

/* clang-format off */
const struct tracepoint sched_switch = {
	"sched", "sched_switch",
	FIELDS(FIELD(task_switch, prev_comm, FIELD_COMM),
	       FIELD(task_switch, prev_pid, FIELD_INT),
	       FIELD(task_switch, prev_prio, FIELD_INT),
	       FIELD(task_switch, prev_state, FIELD_TASK_STATE),
	       FIELD(task_switch, next_comm, FIELD_COMM),
	       FIELD(task_switch, next_pid, FIELD_INT),
	       FIELD(task_switch, next_prio, FIELD_INT)),
	TRACEPOINT_SYSTEM_WIDE,
};

static const struct field_declaration wakeup_fields[] = {
	FIELD(wakeup, comm, FIELD_COMM),
	FIELD(wakeup, pid, FIELD_INT),
	FIELD(wakeup, prio, FIELD_INT, OPTIONAL(120)),
	FIELD(wakeup, target_cpu, FIELD_INT, OPTIONAL(-1)),
	{ NULL },
};

const struct tracepoint
	sched_waking = { "sched", "sched_waking", wakeup_fields, TRACEPOINT_SYSTEM_WIDE },
	sched_wakeup = { "sched", "sched_wakeup", wakeup_fields, TRACEPOINT_SYSTEM_WIDE },
	sched_wakeup_new = { "sched", "sched_wakeup_new", wakeup_fields, TRACEPOINT_SYSTEM_WIDE };

const struct tracepoint sched_pi_setprio = {
	"sched", "sched_pi_setprio",
	FIELDS(FIELD(priority_change, comm, FIELD_COMM, OPTIONAL(0)),
	       FIELD(priority_change, pid, FIELD_INT),
	       FIELD(priority_change, oldprio, FIELD_INT),
	       FIELD(priority_change, newprio, FIELD_INT)),
	TRACEPOINT_SYSTEM_WIDE,
};

const struct tracepoint sched_process_fork = {
	"sched", "sched_process_fork",
	FIELDS(FIELD(fork, parent_comm, FIELD_COMM, .text_name = "comm", OPTIONAL(0)),
	       FIELD(fork, parent_pid, FIELD_INT, .text_name = "pid"),
	       FIELD(fork, child_comm, FIELD_COMM),
	       FIELD(fork, child_pid, FIELD_INT)),
};

const struct tracepoint task_rename = {
	"task", "task_rename",
	FIELDS(FIELD(rename, pid, FIELD_INT, OPTIONAL(PID_UNKNOWN)),
	       FIELD(rename, oldcomm, FIELD_COMM),
	       FIELD(rename, newcomm, FIELD_COMM),
	       FIELD(rename, oom_score_adj, FIELD_INT)),
};
/* clang-format on */
