/* Explicit limits: `METRIC[SUBJECT] <= BOUND`. */
#ifndef ANALYZER_GATE_RULES_H
#define ANALYZER_GATE_RULES_H

#include "analyzer/gate/metrics.h"

#define RULE_MAX 4096

struct rule {
	char *text; /* as it was typed */
	char *name, *pattern, *bound_text; /* its three parts */
	const struct gate_metric *metric; /* for a user's metric, NULL until rule_parse_bound() */
	bool at_least; /* >= */
	enum {
		BOUND_ABSOLUTE,
		BOUND_LOAD, /* for a peak: time per second, which the interval turns into time */
		BOUND_DIFFERENCE, /* from the baseline, in the metric's steps */
		BOUND_RATIO, /* from the baseline, as a share of it */
	} type;
	int64_t bound;
};

/*
 * RULE starts zeroed, and needs rule_clear() even after an error. One on a user's metric is only
 * checked for its form, since the metric may come later.
 */
struct error *rule_parse(struct rule *rule, const struct catalogue *catalogue,
			 const char *typed) MUST_CHECK;
/* Completes such a rule. By now its metric has to exist. */
struct error *rule_parse_bound(struct rule *rule, const struct catalogue *catalogue) MUST_CHECK;
void rule_clear(struct rule *rule);

static inline bool rule_needs_base(const struct rule *rule)
{
	return rule->type == BOUND_DIFFERENCE || rule->type == BOUND_RATIO;
}

/* PATTERN may spell the subject raw, or escaped as the output shows it. */
bool subject_matches(const char *pattern, const char *subject);

static inline bool rule_is_about(const struct rule *rule, const struct gate_metric *metric,
				 const char *subject)
{
	return rule->metric == metric && subject_matches(rule->pattern, subject);
}

/* BASE is only looked at if the rule needs it. */
bool rule_holds(const struct rule *rule, int64_t base, int64_t value, int64_t interval);
/* How far VALUE is from the bound, as a share of the bound. It only serves to rank broken rules. */
double rule_excess(const struct rule *rule, int64_t base, int64_t value, int64_t interval);

#endif
