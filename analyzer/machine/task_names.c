#include "analyzer/machine/task_names.h"

static inline void learn(struct task_names *tasks, int32_t pid, const char *name)
{
	struct thread *thread = name ? threads_get(tasks->threads, pid) : NULL;

	if (thread) {
		thread->comm = name;
		thread->has_ended = false;
	}
}

static void on_switch(void *tasks, const struct event *event)
{
	const struct task_switch *change = EVENT_FIELDS(task_switch, event);

	learn(tasks, change->prev_pid, change->prev_comm);
	learn(tasks, change->next_pid, change->next_comm);
}

static void on_fork(void *tasks, const struct event *event)
{
	learn(tasks, EVENT_FIELDS(fork, event)->child_pid, EVENT_FIELDS(fork, event)->child_comm);
}

static void on_rename(void *tasks, const struct event *event)
{
	learn(tasks, renamed_pid(event), EVENT_FIELDS(rename, event)->newcomm);
}

const struct subscription task_name_events[] = {
	{ &sched_switch, on_switch },
	{ &sched_process_fork, on_fork },
	{ &task_rename, on_rename },
	{ .part = exit_events },
	{ NULL },
};

const char *task_names_find(const struct task_names *tasks, const struct event *event)
{
	if (!event->pid)
		return "<idle>";
	if (event->comm && tasks->recording->comms_are_current)
		return event->comm;

	const struct thread *thread = threads_find(tasks->threads, event->pid);

	if (thread && thread->comm)
		return thread->comm;

	const char *const *name =
		event->comm ? NULL : map_find(&tasks->recording->saved_comms, MAP_KEY(event->pid));

	return name ? *name : event->comm;
}
