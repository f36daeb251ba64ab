/* One pass over one trace, which answers any number of queries. */
#ifndef ANALYZER_ENGINE_PASS_H
#define ANALYZER_ENGINE_PASS_H

#include "analyzer/declare/needs.h"
#include "analyzer/engine/trace.h"
#include "analyzer/tables/registry.h"
#include "analyzer/tally/view.h"
#include "analyzer/timeline/timeline.h"

struct answer {
	struct tally *tally; /* NULL if the trace cannot give this table; then see `unusable` */
	struct error *unusable; /* names the events that are missing, and how to record them */
};

struct results {
	struct recording *recording; /* its `warnings` and `damaged` are about the file */
	bool owns_recording;
	struct answer *answers; /* one for each query */
	size_t answer_count;
	struct timeline *timeline; /* NULL unless it was asked for */
	struct notes warnings; /* about lost events, and from the analyses that gave a table */
	int64_t reached; /* the time of the last event so far */
	bool may_have_time_jump;
};

/* What to ask of a trace, and what earlier passes have learned for that. */
struct pass_plan {
	struct trace *trace;
	const struct settings *settings;
	struct query *const *queries;
	size_t query_count;
	bool wants_timeline;

	struct map *late_facts; /* the machine's, and then each job's; see struct context */
	bool has_met_stacks; /* A pass that expected none stops at the first, and sets this. */
	bool starts_over; /* The pass was given up, and its results are void. */
};

/* Fills in RESULTS, which has its recording and an empty answer for each query. */
struct error *pass_make(struct results *results, struct pass_plan *plan) MUST_CHECK;
/* Notes whether an hour has passed between two events, as it does where the clock jumps. */
void results_note_time(struct results *results, int64_t time);

#endif
