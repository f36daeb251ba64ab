/*
 * What each task is called by now. A binary record has only a pid, and the file's own list has one
 * name for each pid, the last. So the names that scheduler events carry come first.
 */
#ifndef ANALYZER_MACHINE_TASK_NAMES_H
#define ANALYZER_MACHINE_TASK_NAMES_H

#include "analyzer/declare/analysis.h"
#include "formats/events/sched.h"

struct task_names {
	const struct recording *recording;
	struct map by_pid;
};

void task_names_init(struct task_names *tasks, const struct recording *recording);
void task_names_deinit(struct task_names *tasks);
extern const struct subscription task_names_events[];
const char *task_names_find(const struct task_names *tasks, const struct event *event);

/* The name of the task that logged EVENT; NULL unless one of the naming KEYS is used. */
static inline const char *task_name(const struct context *context, key_mask keys,
				    const struct event *event)
{
	return context->used_keys & keys ? task_names_find(context->tasks, event) : NULL;
}

#endif
