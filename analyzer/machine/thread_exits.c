#include "analyzer/machine/thread_exits.h"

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

void thread_exits_init(struct thread_exits *exits)
{
	*exits = (struct thread_exits){ 0 };
	map_init(&exits->latest, 1, sizeof(uint64_t));
}

void thread_exits_deinit(struct thread_exits *exits)
{
	map_deinit(&exits->latest);
}

static void note_exit(struct thread_exits *exits, int32_t pid, int64_t time, enum exit_sign sign)
{
	if (!pid || !pid_is_possible(pid))
		return;
	if (exits->has_marks)
		*(uint64_t *)map_insert(&exits->latest, MAP_KEY(pid)) = ++exits->count;
	if (exits->on_exit)
		exits->on_exit(exits->owner, pid, time, sign);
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

const struct subscription thread_exit_events[] = {
	{ &sched_process_exit, on_process_exit },
	{ &sched_switch, on_switch, .is_not_recorded_by_default = true,
	  .needs_only_last_switches = true },
	{ &sched_process_fork, on_fork },
	{ &sched_wakeup_new, on_first_wakeup, .is_not_recorded_by_default = true },
	{ NULL },
};
