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
	rules_scope_end(&policy->rules);
	selectors_clear(&policy->gates);
	selectors_clear(&policy->ignores);
	notes_clear(&policy->definitions);
}

struct error *policy_add_rule(struct policy *policy, const char *text)
{
	return rules_add(&policy->rules, policy->catalogue, text);
}

/* A pattern that matches no metric is a typing error, and gets the list of them. */
static struct error *check_metric(const struct policy *policy, const char *pattern)
{
	const struct gate_metric *none;

	VECTOR_EACH(metric, &policy->catalogue->metrics) {
		if (text_matches(pattern, (*metric)->name))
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

struct error *policy_add_gate(struct policy *policy, const char *text)
{
	if (!text_equal(text, "default"))
		TRY(add_selector(policy, &policy->gates, "gate", text));
	policy->keeps_test = true;
	return NULL;
}

struct error *policy_add_ignore(struct policy *policy, const char *text)
{
	return add_selector(policy, &policy->ignores, "ignore", text);
}

struct error *policy_add_definition(struct policy *policy, const char *text)
{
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
	return rules_settle(&policy->rules, policy->catalogue);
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

bool policy_gates(const struct policy *policy, const struct gate_metric *metric,
		  const char *subject)
{
	if (!policy_has_test(policy) || metric_is_meta(metric))
		return false;
	return metric->traits & METRIC_GATED || first_match(&policy->gates, metric, subject);
}

bool policy_ignores_all(const struct policy *policy, const struct gate_metric *metric)
{
	VECTOR_EACH(ignore, &policy->ignores) {
		if (text_equal(ignore->subject, "*") && text_matches(ignore->metric, metric->name))
			return true;
	}
	return false;
}

bool policy_judges(const struct policy *policy, const struct gate_metric *metric)
{
	bool is_judged = policy_has_test(policy) && metric->traits & METRIC_GATED;

	VECTOR_EACH(gate, &policy->gates)
		is_judged |= text_matches(gate->metric, metric->name);
	VECTOR_EACH(rule, &policy->rules)
		is_judged |= rule->metric == metric;
	return is_judged && !policy_ignores_all(policy, metric);
}
