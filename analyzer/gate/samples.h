/* Groups of runs: the two sides of a comparison, or the builds of a history. */
#ifndef ANALYZER_GATE_SAMPLES_H
#define ANALYZER_GATE_SAMPLES_H

#include "analyzer/gate/metrics.h"

struct sample {
	char *name; /* its path, raw */
	struct metrics *metrics;
	bool is_trace_file; /* `name` is a trace that can be read again: no metrics file or pipe */
};

struct samples {
	struct sample *at;
	size_t count, capacity;
};

/* The runs of a comparison or a history. */
struct run_groups {
	const struct samples *at; /* The last one has a run. */
	size_t count;
	const char *const *names; /* "base" and "new", or those of the builds */
};

void samples_clear(struct samples *samples);
/* Whether any of the runs looked for METRIC. */
bool samples_know(const struct samples *samples, const struct gate_metric *metric);
/* One reading for each metric and subject in any run of the COUNT groups, in order. Free `at`. */
struct readings samples_list_rows(const struct samples *groups, size_t count);
/* Adds those to ROWS that have nothing but unfinished stretches in RUNS. */
void samples_list_unfinished(const struct samples *runs, struct readings *rows);
/* Where RUN has no reading of SUBJECT, this is 0 for a sum, and else NO_VALUE. */
int64_t sample_value(const struct sample *run, const struct gate_metric *metric,
		     const char *subject);

/* "the whole recording, 3.344 s to 3.412 s long"; raw, for the caller to free. */
char *runs_describe_window(const struct run_groups *groups);
/* Says where the kernel, the architecture or the number of CPUs changes from run to run. */
void runs_warn_of_machines(const struct run_groups *groups, struct notes *warnings);

#endif
