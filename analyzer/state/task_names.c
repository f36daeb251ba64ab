#include "analyzer/state/task_names.h"

struct task_name {
	const char *learned;
	const char *stated; /* beside the task's own record, when `learned` was last set */
};

void task_names_init(struct task_names *tasks, const struct recording *recording)
{
	tasks->recording = recording;
	map_init(&tasks->by_pid, 1, sizeof(struct task_name));
}

void task_names_deinit(struct task_names *tasks)
{
	map_deinit(&tasks->by_pid);
}

static void learn(struct task_names *tasks, const struct event *event, int32_t pid,
		  const char *name)
{
	if (!pid_is_possible(pid) || !name)
		return;

	struct task_name *task = map_insert(&tasks->by_pid, MAP_KEY(pid));

	if (pid == event->pid)
		task->stated = event->comm;
	else if (name != task->learned)
		task->stated = NULL;
	task->learned = name;
}

void task_names_on_event(void *tasks, const struct event *event)
{
	if (event->type == EVENT_SWITCH) {
		learn(tasks, event, event->sched_switch.prev_pid, event->sched_switch.prev_comm);
		learn(tasks, event, event->sched_switch.next_pid, event->sched_switch.next_comm);
	} else if (event->type == EVENT_FORK) {
		learn(tasks, event, event->fork.child_pid, event->fork.child_comm);
	} else {
		learn(tasks, event, event->task.pid, event->task.comm);
	}
}

const char *task_names_find(const struct task_names *tasks, const struct event *event)
{
	if (!event->pid)
		return "<idle>";

	const struct task_name *task = map_find(&tasks->by_pid, MAP_KEY(event->pid));

	/* perf follows renames itself, so a stated name that has changed since is the newer one. */
	if (task)
		return event->comm && task->stated && event->comm != task->stated ? event->comm
										  : task->learned;

	const char *const *saved = map_find(&tasks->recording->saved_comms, MAP_KEY(event->pid));

	return event->comm ?: saved ? *saved : NULL;
}
