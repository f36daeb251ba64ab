/* Finding and reading the runs that a command line names. */
#ifndef ANALYZER_GATE_LOAD_H
#define ANALYZER_GATE_LOAD_H

#include "analyzer/engine/run.h"
#include "analyzer/explain/breakdown_pass.h"
#include "analyzer/gate/policy.h"
#include "analyzer/gate/samples.h"

#define RUNS_MAX 1000

/* Repeats of one workload mostly get the same warning, which a job's log needs only once. */
struct trace_warning {
	char *text, *trace; /* the first trace that had it */
	size_t others;
};

struct loader {
	struct catalogue *catalogue; /* metrics files add the user's metrics that they define */
	const struct settings *settings;
	struct notes *warnings; /* about the files; each names its own */
	/* May be NULL. A user's metric has a query with settings of its own, and so a pass of its
	 * own. */
	struct error *(*find_query)(void *context, const struct gate_metric *metric,
				    struct query **query, const struct settings **settings);
	void *context;
	/* Following every stall is slow, and a gate that passes has no use for it. */
	enum {
		CAUSES_NEVER,
		CAUSES_LATER, /* see load_causes(); but a pipe cannot be read again */
		CAUSES_TO_STORE,
		CAUSES_IN_FULL, /* of `asked` */
	} causes;
	struct breakdown_request asked;
	bool read_stdin;
	VECTOR(struct trace_warning) trace_warnings; /* see loader_take_warnings() */
};

/* PATH is a trace, a metrics file or a folder of them. A run that RUNS has already counts once. */
struct error *load_runs(struct loader *loader, const char *path, struct samples *runs) MUST_CHECK;
/* Moves each warning about the runs' recordings to NOTES, once. */
void loader_take_warnings(struct loader *loader, struct notes *notes);
/* Gives RUN its causes, unless it has them or is a metrics file. */
struct error *load_causes(const struct loader *loader, const struct sample *run) MUST_CHECK;
/* Adds the lines of a limits file. */
struct error *load_limits(struct loader *loader, const char *path,
			  struct policy *policy) MUST_CHECK;

bool path_is_folder(const char *path);
/* Whether a folder's entry of this name counts as one of its runs. */
bool name_could_be_run(const char *name);

#endif
