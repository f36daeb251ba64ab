/* How the user steers the gate: by options, or by the lines of a limits file. */
#ifndef ANALYZER_GATE_POLICY_H
#define ANALYZER_GATE_POLICY_H

#include "analyzer/gate/rules.h"

#define DEFAULT_MAX_LOST (5 * ONE_PERCENT)
#define LIMITS_FILE_MAX_MIB 1

/* METRIC[SUBJECT], where both take * and ?. */
struct selector {
	char *text; /* as a line of a limits file: "ignore rt.runtime[audio*]" */
	char *metric, *subject;
};

struct selectors {
	struct selector *at;
	size_t count, capacity;
};

/* Set `catalogue` and `max_lost`, zero the rest, and declare it SCOPED(policy). */
struct policy {
	const struct catalogue *catalogue;
	int64_t max_lost; /* the share of a run that may be unknown */
	VECTOR(struct rule) rules;
	struct selectors gates, ignores;
	enum {
		GATE_UNSAID, /* the default metrics are gated, unless a rule names the row */
		GATE_DEFAULT, /* they are, also beside a rule */
		GATE_NONE,
	} defaults;
	bool has_test; /* see policy_choose_test() */
	struct notes definitions; /* of the user's metrics, as typed: "NAME=TABLE OPTIONS" */
};

void policy_scope_end(struct policy *policy);

/* Each takes a struct policy, and is fit to be the `set` of an option. */
struct error *policy_add_rule(void *policy, const char *text) MUST_CHECK;
struct error *policy_add_gate(void *policy, const char *text) MUST_CHECK;
struct error *policy_add_ignore(void *policy, const char *text) MUST_CHECK;
struct error *policy_add_definition(void *policy, const char *text) MUST_CHECK;
/* Adds the lines of a limits file. One with none is an error. The caller names the file. */
struct error *policy_parse(struct policy *policy, const char *bytes, size_t size) MUST_CHECK;
/*
 * Checks what was said about the user's own metrics. Metrics files may define those, so call this
 * once the runs are read.
 */
struct error *policy_settle(struct policy *policy) MUST_CHECK;

/*
 * Sets `has_test`. With rules and too few runs there is no test, unless the user asked for one: so
 * one run a side can pass by its rules. Call this before any of the functions below.
 */
void policy_choose_test(struct policy *policy, bool has_base, bool has_enough_runs);

bool selector_matches(const struct selector *selector, const struct gate_metric *metric,
		      const char *subject);
/* The first --ignore that sets this row aside, or NULL. */
const struct selector *policy_ignores(const struct policy *policy, const struct gate_metric *metric,
				      const char *subject);
/* A NULL SUBJECT is any. With FIXED_ONLY, a rule that needs a baseline does not count. */
bool policy_has_rule(const struct policy *policy, const struct gate_metric *metric,
		     const char *subject, bool fixed_only);
/* Whether the row would be under the test, if there were one and nothing ignored the row. */
bool policy_gates(const struct policy *policy, const struct gate_metric *metric,
		  const char *subject);
/* Whether the test or a rule could fail some row of METRIC. */
bool policy_judges(const struct policy *policy, const struct gate_metric *metric);
/* The same, but also true for a metric whose absence would show that the workload did not run. */
bool policy_needs(const struct policy *policy, const struct gate_metric *metric);

#endif
