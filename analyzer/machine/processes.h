/*
 * Which process each thread belongs to. The recording may have a list, and the events that create
 * threads add to it. They take precedence, since a pid can be used again.
 */
#ifndef ANALYZER_MACHINE_PROCESSES_H
#define ANALYZER_MACHINE_PROCESSES_H

#include "analyzer/machine/exits.h"

/* A table that has the key pid lists this one too, and sets it with task_tgid(). */
#define TGID_KEY(place)                                                                         \
	[place] = { "tgid", KEY_NUMBER, "the process that the thread is in", .is_costly = true, \
		    .part = tgid_events }

struct processes {
	const struct context *context;
	struct threads *threads;
	bool looks_back; /* with `tgid_events` */
	bool has_known, has_unknown; /* among the answers so far */
};

struct new_task {
	const char *comm;
	uint64_t clone_flags;
	int32_t pid;
};

extern const struct tracepoint task_newtask; /* new_task */
extern const struct subscription process_events[];
/* The same for the key tgid, which is worth a further pass if that tells more. */
extern const struct subscription tgid_events[];

/* PID_UNKNOWN if the recording does not tell. */
int32_t processes_find(const struct processes *processes, int32_t pid);
key_value processes_tgid(struct processes *processes, int32_t pid);

/* The value of the key at PLACE for the thread PID. */
static inline key_value task_tgid(const struct context *context, unsigned int place, int32_t pid)
{
	return context->used_keys & KEY_BIT(place) ? processes_tgid(context->processes, pid)
						   : KEY_UNKNOWN;
}

/* Says so if no thread's process was known. */
void processes_report(const struct processes *processes, struct notes *warnings);

#endif
