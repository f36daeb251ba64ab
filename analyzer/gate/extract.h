/* From a trace to its metrics, through the tally. */
#ifndef ANALYZER_GATE_EXTRACT_H
#define ANALYZER_GATE_EXTRACT_H

#include "analyzer/engine/run.h"
#include "analyzer/gate/metrics.h"

struct metric_source {
	const struct gate_metric *metric;
	size_t query, value; /* the indexes of its query, and of its value in that */
	size_t unfinished; /* that of the values from query_add_unfinished(), or 0 */
};

/* The queries behind the tables' metrics. Starts zeroed; declare it SCOPED(metrics_plan). */
struct metrics_plan {
	const struct catalogue *catalogue;
	VECTOR(struct query *) queries; /* to hand to run_trace(), alone or ahead of others */
	VECTOR(struct metric_source) sources;
};

struct error *metrics_plan_init(struct metrics_plan *plan,
				const struct catalogue *catalogue) MUST_CHECK;
void metrics_plan_scope_end(struct metrics_plan *plan);

/*
 * The first answers in RESULTS are those to the plan's queries, and SETTINGS are those of the run.
 * A table that the trace cannot give is left out, and is no error.
 */
struct error *metrics_extract(const struct metrics_plan *plan, const struct results *results,
			      const struct settings *settings, struct metrics **ret) MUST_CHECK;

/* SUBJECT as METRIC's readings have it: threads that are numbered anew at each boot share one. */
const char *stable_subject(const struct gate_metric *metric, const char *subject);

/*
 * Adds a user's METRIC. RESULTS has one answer, that to QUERY: a total of one value, with the
 * figures for its unfinished stretches.
 */
struct error *metrics_extract_more(struct metrics *metrics, const struct gate_metric *metric,
				   const struct query *query,
				   const struct results *results) MUST_CHECK;

#endif
