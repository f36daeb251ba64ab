/*
 * A probe is a pair of kprobe events, ftally:NAME_begin and ftally:NAME_end, at the entry to a
 * kernel function and at its return. `ftally spans` shows each call as the span NAME. Kprobe events
 * belong to no instance, so recorders that run at the same time share them.
 */
#ifndef TOOLS_RECORD_PROBES_H
#define TOOLS_RECORD_PROBES_H

#include "tools/record/tracing.h"

#define PROBE_SYSTEM "ftally"

struct analysis;

struct function_probe {
	char *name, *function;
	const struct analysis *table; /* NULL if the user asked for it. A table can do without. */
	bool is_for_cgroups; /* It tracks moves between cgroups, and is optional too. */
	bool is_in_use; /* probe_define() may have changed something. */
	uint64_t missed_before; /* the kernel's count when we began to use it */
};

/* Reads "[NAME=][MODULE:]FUNCTION". */
struct error *probe_parse(const char *text, struct function_probe *ret) MUST_CHECK;
void probe_deinit(struct function_probe *probe);

/* Defines the two events, unless they are there already. */
struct error *probe_define(struct function_probe *probe, const struct tracing *tracing) MUST_CHECK;
/* How many calls or returns the kernel could not record since probe_define(). */
uint64_t probe_missed(const struct function_probe *probe, const struct tracing *tracing);
/*
 * Removes the probe NAME, or with NULL all probes. One that the user has defined stays, and so does
 * one that is still enabled in any instance.
 */
void probes_remove(const struct tracing *tracing, const char *name);

#endif
