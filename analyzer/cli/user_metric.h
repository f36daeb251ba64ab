/* A user's own metric is a table's command line, so it is read by that table's own parser. */
#ifndef ANALYZER_CLI_USER_METRIC_H
#define ANALYZER_CLI_USER_METRIC_H

#include "analyzer/cli/flags.h"
#include "analyzer/gate/load.h"

/* Set the first two members, zero the rest, and declare it SCOPED(user_metrics). */
struct user_metrics {
	struct catalogue *catalogue;
	const struct given_flags *inherited; /* the gate's own --from, --initial-freq and so on */
	VECTOR(struct user_metric *) all;
};

void user_metrics_scope_end(struct user_metrics *metrics);
/* Adds "NAME=TABLE OPTIONS" to the catalogue. */
struct error *user_metrics_define(struct user_metrics *metrics, const char *text) MUST_CHECK;
/* For a loader's `find_recipe`, with a struct user_metrics as CONTEXT. */
struct error *user_metrics_find_recipe(void *context, const struct gate_metric *metric,
				       struct metric_recipe *ret) MUST_CHECK;

#endif
