/* From a trace to its metrics, through the tally. */
#ifndef ANALYZER_GATE_EXTRACT_H
#define ANALYZER_GATE_EXTRACT_H

#include "analyzer/engine/run.h"
#include "analyzer/gate/metrics.h"

#define METRICS_QUERIES 9

/* Starts zeroed; declare it SCOPED(metrics_queries). */
struct metrics_queries {
	struct query *at[METRICS_QUERIES];
};

/* The queries to hand to run_trace(), alone or among others. */
struct error *metrics_queries_init(struct metrics_queries *queries) MUST_CHECK;
void metrics_queries_scope_end(struct metrics_queries *queries);

/*
 * RUN's answers to those queries start at index FIRST. SETTINGS are those of the run, in which
 * `all_tasks` is not set. A table that the trace cannot give is left out, and is no error.
 */
struct error *metrics_extract(const struct run *run, size_t first, const struct settings *settings,
			      struct metrics **ret) MUST_CHECK;

/* Sets the interval and the choices of METRICS. */
void metrics_note_settings(struct metrics *metrics, const struct settings *settings);

#endif
