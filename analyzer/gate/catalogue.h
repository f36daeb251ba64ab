/* Every metric that the gate knows: those that the tables declare, and the user's own. */
#ifndef ANALYZER_GATE_CATALOGUE_H
#define ANALYZER_GATE_CATALOGUE_H

#include "analyzer/declare/analysis.h"

#define USER_METRICS_MAX 64
#define USER_PREFIX "user."

/* What a run may or may not be able to give: a table, or a piece of it that needs more events. */
struct part {
	const char *name; /* "rt", "locks.hold" */
	const struct analysis *analysis; /* NULL for the meta rows and for a user's metric */
	size_t index;
};

/* A metric as the catalogue holds it: its declaration, with the defaults filled in. */
struct gate_metric {
	const char *name, *help;
	enum dimension dimension;
	int64_t floor;
	unsigned int traits;
	const struct part *part;
	size_t index; /* its place in the catalogue, which is also its place in a file */
	const struct metric *declared; /* NULL for the meta rows and for a user's metric */
	const char *definition; /* of a user's metric, as "TABLE OPTIONS"; else NULL */
};

struct catalogue {
	/* Both have room for all from the start, so nothing in them ever moves. */
	VECTOR(struct gate_metric) metrics;
	VECTOR(struct part) parts; /* the first is that of the meta rows */
	const struct gate_metric *window, *lost; /* meta.window and meta.lost */
	size_t user_count;
};

struct catalogue *catalogue_create(void);
void catalogue_destroy(struct catalogue *catalogue);
DEFINE_SCOPED(catalogue)

static inline bool metric_is_meta(const struct gate_metric *metric)
{
	return !metric->part->index;
}

/* These give NULL if there is none. */
const struct part *catalogue_part(const struct catalogue *catalogue, const char *name);
const struct gate_metric *catalogue_lookup(const struct catalogue *catalogue, const char *name);
/* A mistyped name gets the list of valid ones. */
struct error *catalogue_find(const struct catalogue *catalogue, const char *name,
			     const struct gate_metric **ret) MUST_CHECK;
/*
 * Adds the metric user.NAME, unless the catalogue has it with the same definition. Another
 * definition under that name is an error, since its readings would not compare.
 */
struct error *catalogue_define(struct catalogue *catalogue, const char *name,
			       const char *definition, enum dimension dimension,
			       const struct gate_metric **ret) MUST_CHECK;

#endif
