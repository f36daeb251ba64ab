/* One pass over one trace, which answers any number of queries. */
#ifndef ANALYZER_ENGINE_PASS_H
#define ANALYZER_ENGINE_PASS_H

#include "analyzer/declare/needs.h"
#include "analyzer/engine/trace.h"
#include "analyzer/tables/registry.h"
#include "analyzer/tally/view.h"

struct answer {
	struct tally *tally; /* NULL if the trace cannot give this table; then see `unusable` */
	struct error *unusable; /* names the events that are missing, and how to record them */
};

struct results {
	struct recording *recording; /* its `warnings` and `damaged` are about the file */
	bool owns_recording;
	struct answer *answers; /* one for each query */
	size_t answer_count;
	int64_t reached; /* the time of the last event so far */
	bool may_have_time_jump;
	struct notes warnings; /* about lost events, and from the analyses that gave a table */
};

/* What one pass leaves to the next. */
struct lessons {
	struct hindsight *hindsights; /* that of the shared trackers, and then each job's */
	size_t count;
	bool has_stacks; /* although none were expected */
};

/* Fills in RESULTS, which has its recording and an empty answer for each query. */
struct error *pass_make(struct results *results, struct trace *trace,
			const struct settings *settings, struct query *const *queries,
			struct lessons *lessons) MUST_CHECK;
/* Only where the tables' own events pause for an hour is it worth looking for a time jump. */
void results_note_time(struct results *results, int64_t time);

#endif
