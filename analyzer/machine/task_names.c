#include "analyzer/machine/task_names.h"

void task_names_init(struct task_names *tasks, const struct recording *recording)
{
	tasks->recording = recording;
	map_init(&tasks->by_pid, 1, sizeof(const char *));
}

void task_names_deinit(struct task_names *tasks)
{
	map_deinit(&tasks->by_pid);
}

static void learn(struct task_names *tasks, int32_t pid, const char *name)
{
	if (pid_is_possible(pid) && name)
		*(const char **)map_insert(&tasks->by_pid, MAP_KEY(pid)) = name;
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

const struct subscription task_names_events[] = {
	{ &sched_switch, on_switch },
	{ &sched_process_fork, on_fork },
	{ &task_rename, on_rename },
	{ NULL },
};

const char *task_names_find(const struct task_names *tasks, const struct event *event)
{
	if (!event->pid)
		return "<idle>";
	if (event->comm && tasks->recording->comms_are_current)
		return event->comm;

	const char *const *name = map_find(&tasks->by_pid, MAP_KEY(event->pid));

	if (!name && !event->comm)
		name = map_find(&tasks->recording->saved_comms, MAP_KEY(event->pid));
	return name ? *name : event->comm;
}
