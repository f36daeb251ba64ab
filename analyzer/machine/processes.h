/*
 * Which process each thread belongs to. The recording may have a list, and the events that create
 * threads add to it. They take precedence, since a pid can be used again.
 */
#ifndef ANALYZER_MACHINE_PROCESSES_H
#define ANALYZER_MACHINE_PROCESSES_H

#include "analyzer/declare/analysis.h"

struct processes {
	const struct recording *recording;
	struct hindsight *hindsight;
	struct map by_pid;
	bool has_known, has_unknown; /* among the answers so far */
};

extern const struct subscription process_events[];

void processes_init(struct processes *processes, const struct recording *recording,
		    struct hindsight *hindsight);
void processes_deinit(struct processes *processes);
/* The key `tgid` that goes with the key PID. STATE is a struct processes. */
key_value processes_tgid(void *state, key_value pid);
/* Says so if no thread's process was known. */
void processes_report(const struct processes *processes, struct notes *warnings);

#endif
