/*
 * The names and the processes of tasks. /proc has those that exist when it is read, and the kernel
 * saves those that log an event. What is learned of a pid first is kept.
 */
#ifndef TOOLS_RECORD_TASKS_H
#define TOOLS_RECORD_TASKS_H

#include "tools/record/tracing.h"
#include "util/text.h"

struct tasks {
	struct text names; /* lines of "PID NAME", as in saved_cmdlines */
	struct text tgids; /* lines of "PID TGID", as in saved_tgids */
	struct map known; /* from a pid to which of the two it has a line in */
};

void tasks_init(struct tasks *tasks);
void tasks_deinit(struct tasks *tasks);
/* False in a container, where tasks have other pids than in the events. */
bool tasks_have_true_pids(void);
void tasks_add_living(struct tasks *tasks);
/* Adds what OLDER knows of further tasks. */
void tasks_add_older(struct tasks *tasks, const struct tasks *older);
void tasks_add_saved_names(struct tasks *tasks, const struct tracing *tracing);
/* The kernel goes through every possible pid for this. */
void tasks_add_saved_tgids(struct tasks *tasks, const struct tracing *tracing);

#endif
