/* One pass over one trace, which answers any number of queries. */
#ifndef ANALYZER_ENGINE_RUN_H
#define ANALYZER_ENGINE_RUN_H

#include "analyzer/engine/trace.h"
#include "analyzer/model/needs.h"
#include "analyzer/tables/registry.h"
#include "analyzer/tally/view.h"

struct answer {
	struct tally *tally; /* NULL if the trace cannot give this table; then see `unusable` */
	struct error *unusable; /* names the events that are missing, and how to record them */
};

struct run {
	struct recording *recording; /* its `warnings` and `damaged` are about the file */
	bool owns_recording;
	struct answer *answers; /* one for each query */
	size_t answer_count;
	int64_t reached; /* the time of the last event so far */
	bool may_leap;
	struct notes warnings; /* about lost events, and from the analyses that gave a table */
};

/* TRACE and the queries must outlive the run. An error names the trace. */
struct error *run_pass(struct trace *trace, const struct settings *settings,
		       struct query *const *queries, size_t count, struct run **ret) MUST_CHECK;
/* Opens PATH, makes one pass, and closes it again. Several threads may each do this. */
struct error *run_trace(const char *path, const struct settings *settings,
			struct query *const *queries, size_t count, struct run **ret) MUST_CHECK;
void run_destroy(struct run *run);
DEFINE_SCOPED(run)

/* Whether events were lost that any of its tables is made from, or at an unknown time. */
bool run_lost_events(const struct run *run);
/* Whether its file is damaged or, with STRICT, events were lost. */
bool run_is_incomplete(const struct run *run, bool strict);

#endif
