#include "analyzer/gate/policy.h"

#include "analyzer/gate/definition.h"
#include "formats/sheet/saved_text.h"

static void selectors_clear(struct selectors *selectors)
{
	VECTOR_EACH(selector, selectors) {
		free(selector->text);
		free(selector->metric);
		free(selector->subject);
	}
	free(selectors->at);
}

void policy_scope_end(struct policy *policy)
{
	VECTOR_EACH(rule, &policy->rules)
		rule_clear(rule);
	free(policy->rules.at);
	selectors_clear(&policy->gates);
	selectors_clear(&policy->ignores);
	notes_clear(&policy->definitions);
}

struct error *policy_add_rule(void *target, const char *text)
{
	struct policy *policy = target;
	struct rule rule = { 0 };

	if (strlen(text) > RULE_MAX)
		return error_new("a rule is longer than %d bytes", RULE_MAX);

	struct error *error = rule_parse(&rule, policy->catalogue, text);

	if (error)
		rule_clear(&rule);
	else
		*VECTOR_PUSH(&policy->rules) = rule;
	return error_wrap(error, "bad rule '%s'", text);
}

/* A pattern that matches no metric is a typing error, and gets the list of them. */
static struct error *check_metric(const struct policy *policy, const char *pattern)
{
	const struct gate_metric *none;

	VECTOR_EACH(metric, &policy->catalogue->metrics) {
		if (text_matches(pattern, metric->name))
			return NULL;
	}
	return catalogue_find(policy->catalogue, pattern, &none);
}

static struct error *add_selector(struct policy *policy, struct selectors *selectors,
				  const char *keyword, const char *typed)
{
	SCOPED(free) char *copy = xstrdup(typed);
	char *text = saved_text_trim(copy), *open = strchr(text, '['), *close = strrchr(text, ']');
	SCOPED(free) char *before = xstrndup(text, strcspn(text, "["));
	const char *metric = saved_text_trim(before);

	if (strlen(text) > RULE_MAX)
		return error_new("it is longer than %d bytes", RULE_MAX);
	if (open && (!close || close < open))
		return error_new("the '[' of '%s' has no ']'", text);
	if (!*metric || strpbrk(metric, " <>=") || (open && close[1]))
		return error_new("'%s' is not METRIC or METRIC[SUBJECT], as in 'io.bytes[*/write]'",
				 text);
	if (!text_after(metric, USER_PREFIX) && !strpbrk(metric, "*?"))
		TRY(check_metric(policy, metric));
	*VECTOR_PUSH(selectors) =
		(struct selector){ xasprintf("%s %s", keyword, text), xstrdup(metric),
				   open ? xstrndup(open + 1, close - open - 1) : xstrdup("*") };
	return NULL;
}

struct error *policy_add_gate(void *target, const char *text)
{
	struct policy *policy = target;
	bool is_none = text_equal(text, "none");

	if (!is_none && !text_equal(text, "default"))
		return add_selector(policy, &policy->gates, "gate", text);
	if (policy->defaults == (is_none ? GATE_DEFAULT : GATE_NONE))
		return error_new("'gate none' and 'gate default' contradict each other");
	policy->defaults = is_none ? GATE_NONE : GATE_DEFAULT;
	return NULL;
}

struct error *policy_add_ignore(void *policy, const char *text)
{
	return add_selector(policy, &((struct policy *)policy)->ignores, "ignore", text);
}

struct error *policy_add_definition(void *target, const char *text)
{
	struct policy *policy = target;
	SCOPED(definition) struct definition definition = { 0 };

	if (strlen(text) > RULE_MAX)
		return error_new("it is longer than %d bytes", RULE_MAX);
	TRY(definition_parse(text, &definition));
	notes_add(&policy->definitions, "%s", text);
	if (policy->definitions.count > USER_METRICS_MAX)
		return error_new("the limit is %d metrics of your own", USER_METRICS_MAX);
	return NULL;
}

struct error *policy_settle(struct policy *policy)
{
	VECTOR_EACH(gate, &policy->gates)
		TRY(error_wrap(check_metric(policy, gate->metric), "in '%s'", gate->text));
	VECTOR_EACH(ignore, &policy->ignores)
		TRY(error_wrap(check_metric(policy, ignore->metric), "in '%s'", ignore->text));
	VECTOR_EACH(rule, &policy->rules) {
		if (!rule->metric)
			TRY(error_wrap(rule_parse_bound(rule, policy->catalogue), "bad rule '%s'",
				       rule->text));
	}
	return NULL;
}

void policy_choose_test(struct policy *policy, bool has_base, bool has_enough_runs)
{
	bool is_asked_for =
		!policy->rules.count || policy->gates.count || policy->defaults == GATE_DEFAULT;

	policy->has_test =
		has_base && (is_asked_for || (has_enough_runs && policy->defaults != GATE_NONE));
}

bool selector_matches(const struct selector *selector, const struct gate_metric *metric,
		      const char *subject)
{
	return text_matches(selector->metric, metric->name) &&
	       subject_matches(selector->subject, subject);
}

static const struct selector *first_match(const struct selectors *selectors,
					  const struct gate_metric *metric, const char *subject)
{
	VECTOR_EACH(selector, selectors) {
		if (selector_matches(selector, metric, subject))
			return selector;
	}
	return NULL;
}

const struct selector *policy_ignores(const struct policy *policy, const struct gate_metric *metric,
				      const char *subject)
{
	return first_match(&policy->ignores, metric, subject);
}

bool policy_has_rule(const struct policy *policy, const struct gate_metric *metric,
		     const char *subject, bool fixed_only)
{
	VECTOR_EACH(rule, &policy->rules) {
		if ((subject ? rule_is_about(rule, metric, subject) : rule->metric == metric) &&
		    !(fixed_only && rule_needs_base(rule)))
			return true;
	}
	return false;
}

static bool is_gated_by_default(const struct policy *policy, const struct gate_metric *metric)
{
	return metric->traits & METRIC_GATED && policy->defaults != GATE_NONE;
}

bool policy_gates(const struct policy *policy, const struct gate_metric *metric,
		  const char *subject)
{
	if (metric_is_meta(metric))
		return false;
	return first_match(&policy->gates, metric, subject) ||
	       (is_gated_by_default(policy, metric) &&
		(policy->defaults == GATE_DEFAULT ||
		 !policy_has_rule(policy, metric, subject, false)));
}

/* Whether every row that METRIC could have is set aside. */
static bool policy_ignores_all(const struct policy *policy, const struct gate_metric *metric)
{
	VECTOR_EACH(ignore, &policy->ignores) {
		if (text_equal(ignore->subject, "*") && text_matches(ignore->metric, metric->name))
			return true;
	}
	return false;
}

bool policy_judges(const struct policy *policy, const struct gate_metric *metric)
{
	bool is_judged = policy->has_test && is_gated_by_default(policy, metric);

	VECTOR_EACH(gate, &policy->gates)
		is_judged |= policy->has_test && text_matches(gate->metric, metric->name);
	is_judged |= policy_has_rule(policy, metric, NULL, false);
	return is_judged && !policy_ignores_all(policy, metric);
}

bool policy_needs(const struct policy *policy, const struct gate_metric *metric)
{
	return policy_judges(policy, metric) ||
	       (metric->traits & METRIC_VITAL && !policy_ignores_all(policy, metric));
}
