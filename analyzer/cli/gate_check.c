#include "analyzer/cli/gate.h"

static const struct gate_usage usage = {
	"check",
	"[OPTIONS] [TRACE] --limit RULE...",
	"Holds one run, a trace or a metrics file, to fixed budgets.\n"
	"A rule is METRIC[SUBJECT] <= BOUND, or >=. SUBJECT takes * and ?, and BOUND has a unit.\n"
	"Exit status: 0 passed, 1 failed, 2 error, 3 cannot decide.\n",
	"  ftally check trace.dat --limit 'wakeups.latency_max[motor] <= 200us'\n"
	"      one task's worst latency\n"
	"  ftally check trace.dat --limits budgets.txt --format junit -o gate.xml\n"
	"      a file of rules, as test results for CI\n",
	{ gate_input_flags, gate_limit_flags, gate_metric_flags, gate_verdict_flags,
	  gate_output_flags },
};

static struct error *check_rules(const struct policy *policy)
{
	VECTOR_EACH(rule, &policy->rules) {
		if (rule_needs_base(rule))
			return error_new(
				"the rule '%s' bounds a change, and 'check' has no baseline: drop "
				"the sign and give a unit, or use 'ftally compare'",
				rule->text);
	}
	return NULL;
}

static struct error *check_main(int argc, char **argv, enum status *status)
{
	SCOPED(gate_job) struct gate_job job = { 0 };
	bool done;

	TRY(gate_parse(&job, &usage, argc, argv, &done));
	if (done)
		return NULL;
	if (!job.policy.rules.count)
		return error_new(
			"'check' needs rules: give --limits FILE, or one such as --limit 'rt.runtime[motor] <= 150ms/s'");
	TRY(check_rules(&job.policy));
	TRY(gate_load_one(&job, usage.command, "call it for each, or see 'ftally compare'"));
	/* Only now are the rules on the user's own metrics complete. */
	TRY(check_rules(&job.policy));
	return gate_decide(&job, status);
}

const struct command check_command = { "check", "one run against fixed budgets", check_main };
