/* What to record: the events that the chosen tables declare, and those that the user adds. */
#ifndef TOOLS_RECORD_PLAN_H
#define TOOLS_RECORD_PLAN_H

#include "analyzer/tables/registry.h"
#include "tools/record/probes.h"
#include "util/output.h"

struct named_event {
	char *system, *name; /* no name: all of the system, or else the events of that name */
	bool wants_stack;
};

/* Starts zeroed. */
struct plan {
	VECTOR(const struct analysis *) tables;
	VECTOR(const struct analysis *) required; /* those that a trigger cannot do without */
	VECTOR(struct named_event) extras;
	VECTOR(struct function_probe) probes;
	bool by_default; /* the user named no table, no event and no probe */
	bool wants_code,
		wants_cgroups; /* the events in `events_for_code` and `events_for_cgroups` */
	char *cgroup_root; /* by plan_enable(); NULL unless the cgroups are recorded */
	VECTOR(struct named_event) enabled; /* by plan_enable(); each once, and with a name */
	unsigned int symbols; /* by plan_enable(): each enum symbol_kind that those events need */
};

void plan_deinit(struct plan *plan);

/* "locks,rt", "code" or "all" */
struct error *plan_add_tables(struct plan *plan, const char *list) MUST_CHECK;
/* "SYSTEM:EVENT", "SYSTEM" or "EVENT" */
struct error *plan_add_extra(struct plan *plan, const char *text, bool wants_stack) MUST_CHECK;
/* "[NAME=]FUNCTION" */
struct error *plan_add_probe(struct plan *plan, const char *text) MUST_CHECK;
/* Chooses all tables if none was named. Adds those that triggers need, and the tables' probes. */
struct error *plan_complete(struct plan *plan) MUST_CHECK;

/* Each event of the chosen tables, once. Free `at`. */
struct subscribed_events plan_table_events(const struct plan *plan);
bool plan_requires(const struct plan *plan, const char *table);
/* Whether a chosen table uses TRACEPOINT. */
bool plan_wants(const struct plan *plan, const struct tracepoint *tracepoint);
/* A line of SYSTEM:EVENT for each that would be enabled on a kernel that had them all. */
void plan_list(const struct plan *plan, struct output *output);

#endif
