/* What `metrics`, `compare`, `check` and `history` share. */
#ifndef ANALYZER_CLI_GATE_H
#define ANALYZER_CLI_GATE_H

#include "analyzer/cli/command.h"
#include "analyzer/gate/judge.h"
#include "analyzer/gate/load.h"
#include "analyzer/gate/show.h"

struct paths {
	const char **at;
	size_t count, capacity;
};

/* Declare it SCOPED(gate_job), and start it with gate_parse(). */
struct gate_job {
	struct settings settings;
	struct given_flags given; /* Options such as --from also apply to the user's metrics. */
	struct catalogue *catalogue;
	VECTOR(struct user_metric *) user_metrics;
	struct policy policy;
	struct loader loader;
	struct comparison *comparison;
	struct paths runs[SIDES], limits_files;
	bool in_base; /* the next path is a base run */
	bool noise, unchanged;
	const struct gate_format *format;
	const char *output, *since;
};

void gate_job_scope_end(struct gate_job *job);

/* For a flag that sets this member. */
#define GATE_JOB(member) .offset = offsetof(struct gate_job, member)

/* The target of each of these is a struct gate_job. */
extern const struct flag gate_input_flags[]; /* --input */
extern const struct flag gate_limit_flags[]; /* --limit */
extern const struct flag gate_test_flags[]; /* --unchanged, --gate */
extern const struct flag gate_metric_flags[]; /* --metric, --limits */
extern const struct flag gate_verdict_flags[]; /* --ignore, --max-lost, --format */
extern const struct flag gate_output_flags[]; /* --output */

struct gate_usage {
	const char *command, *synopsis, *description, *examples;
	const struct flag *flags[7]; /* beside those for reading a trace */
};

/* Reads the command line and the limits files. After --help, which it answers, *DONE is set. */
struct error *gate_parse(struct gate_job *job, const struct gate_usage *usage, int argc,
			 char **argv, bool *done) MUST_CHECK;
/* For the commands that take one run, which is ./trace.dat by default. ADVICE is for more runs. */
struct error *gate_load_one(struct gate_job *job, const char *command,
			    const char *advice) MUST_CHECK;
/* Reads all the runs into the job's comparison. */
struct error *gate_load(struct gate_job *job) MUST_CHECK;
/* Once the COUNT GROUPS of runs are read: checks them, and adds their warnings to the result's. */
struct error *gate_end_loading(struct gate_job *job, const struct samples *groups,
			       size_t count) MUST_CHECK;
/* Whether the command and its format say why something changed. */
bool gate_tells_why(const struct gate_job *job);
/* Judges the runs, and writes the result. */
struct error *gate_decide(struct gate_job *job, enum status *status) MUST_CHECK;
/* Writes what is judged already. SHOWING gets its output and its options from JOB. */
struct error *gate_show(const struct gate_job *job, struct showing *showing,
			enum status *status) MUST_CHECK;

/* Adds "NAME=TABLE OPTIONS" to the catalogue. */
struct error *user_metrics_define(struct gate_job *job, const char *text) MUST_CHECK;
/* For the loader's `find_query`, with the job as CONTEXT. */
struct error *user_metrics_find_query(void *context, const struct gate_metric *metric,
				      struct query **query,
				      const struct settings **settings) MUST_CHECK;
void user_metrics_release(struct gate_job *job);

#endif
