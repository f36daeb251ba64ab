/* What to record: the events that the chosen tables declare, and those that the user adds. */
#ifndef TOOLS_RECORD_PLAN_H
#define TOOLS_RECORD_PLAN_H

#include "analyzer/tables/registry.h"
#include "tools/record/tracing.h"
#include "util/output.h"

struct named_event {
	char *system, *name; /* no name: all of the system */
};

/* Starts zeroed. */
struct plan {
	VECTOR(const struct analysis *) tables;
	VECTOR(struct named_event) extras;
	bool by_default; /* the user named no table and no event */
	VECTOR(struct named_event) enabled; /* by plan_enable(); each once, and with a name */
};

void plan_deinit(struct plan *plan);

/* "locks,rt" or "all" */
struct error *plan_add_tables(struct plan *plan, const char *list) MUST_CHECK;
/* "SYSTEM:EVENT" or "SYSTEM" */
struct error *plan_add_extra(struct plan *plan, const char *text) MUST_CHECK;
/* Takes every table, if nothing was chosen. */
void plan_complete(struct plan *plan);

/* Whether a chosen table uses TRACEPOINT. */
bool plan_wants(const struct plan *plan, const struct tracepoint *tracepoint);
/* A line of SYSTEM:EVENT for each that would be enabled on a kernel that had them all. */
void plan_list(const struct plan *plan, struct output *output);
/*
 * Enables those that the kernel has, and says what it lacks. MARKERS are the types of the readers'
 * own events that will be there, with nothing to enable.
 */
struct error *plan_enable(struct plan *plan, struct tracing *tracing,
			  struct type_set markers) MUST_CHECK;

#endif
