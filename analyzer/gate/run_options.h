/* The options that a run was measured with, kept so that the gate can tell if runs compare. */
#ifndef ANALYZER_GATE_RUN_OPTIONS_H
#define ANALYZER_GATE_RUN_OPTIONS_H

#include "analyzer/gate/samples.h"

/* Sets the interval and the options of METRICS. */
void metrics_note_settings(struct metrics *metrics, const struct settings *settings);
/* Sets one option from SUBJECT, which is "NAME=VALUE". */
struct error *metrics_read_option(struct metrics *metrics, const char *subject) MUST_CHECK;
/*
 * Refuses runs that were measured in ways that do not compare, and warns of lesser differences.
 * The last of the COUNT groups has a run.
 */
struct error *runs_check_alike(const struct samples *groups, size_t count,
			       const struct settings *settings, struct notes *warnings) MUST_CHECK;

#endif
