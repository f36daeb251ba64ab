/*
 * The jobs of a pass, shared out among threads. A worker is the jobs of one thread, with its own
 * copy of the trackers that jobs share. Every job sees the same events in the same order, whichever
 * worker it is in, so the number of workers changes no result.
 */
#ifndef ANALYZER_ENGINE_WORKERS_H
#define ANALYZER_ENGINE_WORKERS_H

#include <stdatomic.h>

#include "analyzer/engine/job.h"
#include "analyzer/machine/processes.h"
#include "analyzer/machine/stacks.h"
#include "analyzer/machine/task_names.h"
#include "formats/events/request.h"

/* Which of the shared trackers are kept up. */
struct shared_needs {
	bool names, tgids, stack;
	struct hindsight *hindsight; /* theirs */
};

struct worker {
	struct task_names tasks;
	struct current_stack stack;
	struct processes processes;
	struct dispatcher dispatcher;
	struct error *failure;
	uint64_t events_seen; /* It stops at a failure, so this then says when that was. */
};

/* Starts zeroed. */
struct workers {
	struct worker *at;
	size_t count;
	struct job *jobs;
	size_t job_count;

	/* Only while several workers are at work. */
	struct relay *relay;
	struct event_block *block; /* the one being filled */
	atomic_bool has_failed;
};

/* Shares out COUNT jobs, at least one, and subscribes them. EARLY is as for job_subscribe(). */
void workers_init(struct workers *workers, struct job *jobs, size_t count,
		  struct shared_needs needs, struct dispatcher *early);
void workers_deinit(struct workers *workers);

/* Adds the events that the workers want to REQUEST. */
void workers_request(const struct workers *workers, struct request *request);

/* Once the jobs have started. Until workers_end(), only the workers may touch the jobs. */
void workers_begin(struct workers *workers);
/* Takes the next events. False once a job has failed, which may show only some events later. */
bool workers_take(struct workers *workers, const struct event *events, size_t count);
/* Waits for the workers, and sends the jobs' failures to *FAILURE again, with the first so far. */
void workers_end(struct workers *workers, struct error **failure);

#endif
