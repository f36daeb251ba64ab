/* Whether a recording has the events that a table needs, and how to record them if it has not. */
#ifndef ANALYZER_DECLARE_NEEDS_H
#define ANALYZER_DECLARE_NEEDS_H

#include "analyzer/declare/analysis.h"

/* The table's events less the optional ones, in the order of its list. Free `at`. */
struct subscribed_events analysis_own_events(const struct analysis *analysis);

/* Sets QUESTION's `has_events` by the last pass, and returns any other reason for a refusal. */
struct error *analysis_ask(const struct analysis *analysis, struct question *question) MUST_CHECK;
/* Whether the events that the last pass met in RECORDING can give the table with these keys. */
bool analysis_possible(const struct analysis *analysis, key_mask used_keys,
		       const struct settings *settings, const struct recording *recording);
/*
 * Whether the table is missing only because its events, though enabled, never happened. That does
 * not go for tables of tasks, since a recording with no switch does not tell who ran.
 */
bool analysis_was_enabled(const struct analysis *analysis, const struct recording *recording);
/* Whether none of the events that it needs happened. A begin with no end counts as an event. */
bool analysis_saw_nothing(const struct analysis *analysis, const struct recording *recording);
/* Names the events that it needs and RECORDING lacks: "no sched_switch". For the caller to free. */
char *analysis_lacks(const struct analysis *analysis, const struct recording *recording);

enum recorder {
	WITH_FTALLY_RECORD,
	WITH_TRACE_CMD,
	WITH_TRACEFS,
};

/* The command that records its events, for the caller to free. */
char *analysis_recipe(const struct analysis *analysis, enum recorder recorder);

#endif
