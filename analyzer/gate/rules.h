/* Explicit limits: `METRIC[SUBJECT] <= BOUND`, one at a time or in a file. */
#ifndef ANALYZER_GATE_RULES_H
#define ANALYZER_GATE_RULES_H

#include "analyzer/gate/metrics.h"

#define LIMITS_FILE_MAX_MIB 1

struct rule {
	char *text; /* as it was typed */
	const struct metric *metric;
	char *pattern;
	bool at_least; /* >= */
	enum {
		BOUND_ABSOLUTE,
		BOUND_LOAD, /* for a peak: time per second, which the interval turns into time */
		BOUND_DIFFERENCE, /* from the baseline, in the metric's steps */
		BOUND_RATIO, /* from the baseline, as a share of it */
	} type;
	int64_t bound;
};

/* Starts zeroed; declare it SCOPED(rules). */
struct rules {
	struct rule *at;
	size_t count, capacity;
};

void rules_scope_end(struct rules *rules);
struct error *rules_add(struct rules *rules, const char *text) MUST_CHECK;
/* Adds the rules of a limits file. One with none is an error. The caller names the file. */
struct error *rules_parse(struct rules *rules, const char *bytes, size_t size) MUST_CHECK;

static inline bool rule_needs_base(const struct rule *rule)
{
	return rule->type == BOUND_DIFFERENCE || rule->type == BOUND_RATIO;
}

/* The pattern may spell the subject raw, or escaped as the output shows it. */
bool rule_names(const struct rule *rule, const char *subject);
/* BASE is only looked at if the rule needs it. */
bool rule_holds(const struct rule *rule, int64_t base, int64_t value, int64_t interval);

#endif
