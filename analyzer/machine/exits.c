#include "analyzer/machine/exits.h"

#include "formats/events/sched.h"

struct exiting_thread {
	const char *comm;
	int32_t pid;
};

/* clang-format off */
static const struct tracepoint sched_process_exit = {
	"sched", "sched_process_exit",
	FIELDS(FIELD(exiting_thread, comm, FIELD_COMM), FIELD(exiting_thread, pid, FIELD_INT)),
};
/* clang-format on */

static void note_exit(struct exits *exits, int32_t pid, int64_t time, enum exit_sign sign)
{
	if (!pid || !pid_is_possible(pid))
		return;

	struct thread *thread = threads_find(exits->threads, pid);

	hand_out(exits->watchers, &(struct slice){ time,
						   time,
						   { .pid = pid },
						   thread,
						   CPU_UNKNOWN,
						   SLICE_EXIT,
						   .exit = sign });
	exits->has_last_switches |= sign == EXIT_LAST_SWITCH;
	/* In a recording with no switches, the start of an exit is the last sign of a thread. */
	if (sign == (exits->has_last_switches ? EXIT_LAST_SWITCH : EXIT_BEGUN))
		threads_note_end(exits->threads, pid);
	else if (sign == EXIT_ID_REUSED && thread)
		thread->has_ended = false;
}

static void on_process_exit(void *exits, const struct event *event)
{
	note_exit(exits, EVENT_FIELDS(exiting_thread, event)->pid, event->time, EXIT_BEGUN);
}

static void on_switch(void *exits, const struct event *event)
{
	const struct task_switch *change = EVENT_FIELDS(task_switch, event);

	if (change->prev_state == SWITCH_DEAD)
		note_exit(exits, change->prev_pid, event->time, EXIT_LAST_SWITCH);
}

static void on_fork(void *exits, const struct event *event)
{
	note_exit(exits, EVENT_FIELDS(fork, event)->child_pid, event->time, EXIT_ID_REUSED);
}

static void on_first_wakeup(void *exits, const struct event *event)
{
	note_exit(exits, EVENT_FIELDS(wakeup, event)->pid, event->time, EXIT_ID_REUSED);
}

const struct subscription exit_events[] = {
	{ &sched_process_exit, on_process_exit },
	{ &sched_switch, on_switch, .is_not_recorded_by_default = true, .needs_only_few = true },
	{ &sched_process_fork, on_fork },
	{ &sched_wakeup_new, on_first_wakeup, .is_not_recorded_by_default = true },
	{ NULL },
};
