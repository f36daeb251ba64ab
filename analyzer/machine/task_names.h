/*
 * What each task is called by now. A binary record has only a pid, and the file's own list has one
 * name for each pid, the last. So the names that scheduler events carry come first.
 */
#ifndef ANALYZER_MACHINE_TASK_NAMES_H
#define ANALYZER_MACHINE_TASK_NAMES_H

#include "analyzer/machine/exits.h"

struct task_names {
	const struct recording *recording;
	struct threads *threads;
};

extern const struct subscription task_name_events[];
const char *task_names_find(const struct task_names *tasks, const struct event *event);

/*
 * The name of the task that logged EVENT; NULL unless one of the naming KEYS is used. A table on
 * another thread than the machine's has no `names`, and gets its events with that name in them.
 */
static inline const char *task_name(const struct context *context, key_mask keys,
				    const struct event *event)
{
	if (!(context->used_keys & keys))
		return NULL;
	return context->names ? task_names_find(context->names, event) : event->comm;
}

#endif
