/* One analysis at work during a pass, for all queries that can share its stretches. */
#ifndef ANALYZER_ENGINE_JOB_H
#define ANALYZER_ENGINE_JOB_H

#include "analyzer/engine/dispatch.h"
#include "analyzer/machine/slices.h"
#include "analyzer/tally/feed.h"

struct job {
	struct feed feed;
	struct context context;
	struct notes warnings;
	struct subscribed_events events;
	struct subscribed_slices slices;
	size_t worker;
	uint32_t used_measures; /* a bit for each */
	void *state;
	bool has_started;
};

/* CONTEXT has what all jobs of the pass share. JOB must not move afterwards. */
void job_init(struct job *job, const struct analysis *analysis, struct context context);
void job_deinit(struct job *job);

/* Whether a query of ANALYSIS that needs KEYS can share its stretches. */
bool job_can_answer(const struct job *job, const struct analysis *analysis, key_mask keys);
/* Has the job work out all that QUERY uses. */
void job_take_on(struct job *job, const struct query *query);
/* After the last query: finds its events and slices, and adds the PARTS of the machine that it
 * needs. */
void job_plan(struct job *job, struct machine_parts *parts);
/* EARLY gets the handlers that have a pass of their own. */
void job_subscribe(struct job *job, struct dispatcher *dispatcher, struct watchers *watchers,
		   struct dispatcher *early);
/* Once its feed has its tallies, and its context the window. */
void job_start(struct job *job);

#endif
