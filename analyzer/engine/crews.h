/*
 * The jobs of a pass, shared out among threads. A crew is the jobs of one thread, with its own copy
 * of the trackers that jobs share. Every job sees the same events in the same order, whichever crew
 * it is in, so the number of crews changes no result.
 */
#ifndef ANALYZER_ENGINE_CREWS_H
#define ANALYZER_ENGINE_CREWS_H

#include <stdatomic.h>

#include "analyzer/engine/job.h"
#include "analyzer/state/processes.h"
#include "analyzer/state/stacks.h"
#include "analyzer/state/task_names.h"
#include "formats/events/request.h"

/* Which of the shared trackers are kept up. */
struct shared_needs {
	bool names, tgids, stack;
	struct hindsight *hindsight; /* theirs */
};

struct crew {
	struct task_names tasks;
	struct current_stack stack;
	struct processes processes;
	struct dispatcher dispatcher;
	struct error *failure;
	uint64_t events_seen; /* It stops at a failure, so this then says when that was. */
};

/* Starts zeroed. */
struct crews {
	struct crew *at;
	size_t count;
	struct job *jobs;
	size_t job_count;

	/* Only while several crews are at work. */
	struct relay *relay;
	struct event_block *block; /* the one being filled */
	atomic_bool has_failed;
};

/* Shares out COUNT jobs, at least one, and subscribes them. EARLY is as for job_subscribe(). */
void crews_init(struct crews *crews, struct job *jobs, size_t count, struct shared_needs needs,
		struct dispatcher *early);
void crews_deinit(struct crews *crews);

/* Adds the events that the crews want to REQUEST. */
void crews_request(const struct crews *crews, struct request *request);

/* Once the jobs have started. Until crews_end(), only the crews may touch the jobs. */
void crews_begin(struct crews *crews);
/* Takes the next events. False once a job has failed, which may show only some events later. */
bool crews_take(struct crews *crews, const struct event *events, size_t count);
/* Waits for the crews, and sends the jobs' failures to *FAILURE again, with the first so far. */
void crews_end(struct crews *crews, struct error **failure);

#endif
