/*
 * The jobs of a pass, shared out among threads. The first worker is the thread that reads. It has
 * the machine and the live jobs, and copies to the other workers the events and slices that they
 * want. A job sees the same of those in the same order on any worker, so their number changes no
 * result.
 */
#ifndef ANALYZER_ENGINE_WORKERS_H
#define ANALYZER_ENGINE_WORKERS_H

#include <stdatomic.h>

#include "analyzer/engine/job.h"
#include "analyzer/machine/machine.h"
#include "analyzer/machine/stacks.h"
#include "formats/events/request.h"

struct worker {
	struct dispatcher dispatcher;
	struct watchers watchers; /* The first worker uses the machine's. */
	struct stack_tracker stacks;
	struct error *failure;
	uint64_t items_seen; /* It stops at a failure, so this then says when that was. */
};

/* Starts zeroed. */
struct workers {
	struct worker *at;
	size_t count;
	struct machine *machine;
	struct job *jobs;
	size_t job_count;
	struct type_set named; /* the events that are copied with their task's name in them */

	/* Only while several workers are at work. */
	struct relay *relay;
	struct item_block *block; /* the one being filled */
	atomic_bool has_failed;
};

/*
 * Shares out COUNT jobs, at least one, and subscribes them and MACHINE. EARLY gets the handlers
 * that have a pass of their own.
 */
void workers_init(struct workers *workers, struct machine *machine, struct job *jobs, size_t count,
		  struct dispatcher *early);
void workers_deinit(struct workers *workers);

/* Once the jobs have started. Until workers_end(), only the workers may touch the jobs. */
void workers_begin(struct workers *workers);
/* Takes the next events. False once a job has failed, which may show only some events later. */
bool workers_take(struct workers *workers, const struct event *events, size_t count);
/*
 * Waits for the workers, and sends the jobs' failures to *FAILURE again, with the first so far.
 * Later slices reach every job on the caller's thread.
 */
void workers_end(struct workers *workers, struct error **failure);

#endif
