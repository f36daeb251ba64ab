#include "analyzer/state/task_names.h"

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

void task_names_on_event(void *tasks, const struct event *event)
{
	if (event->type == EVENT_SWITCH) {
		learn(tasks, event->sched_switch.prev_pid, event->sched_switch.prev_comm);
		learn(tasks, event->sched_switch.next_pid, event->sched_switch.next_comm);
	} else if (event->type == EVENT_FORK) {
		learn(tasks, event->fork.child_pid, event->fork.child_comm);
	} else {
		learn(tasks, event->task.pid, event->task.comm);
	}
}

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
