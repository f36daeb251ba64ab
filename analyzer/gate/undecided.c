#include "analyzer/gate/undecided.h"

#include "util/text.h"

#define LISTED_MAX 5

/* The first few of some names, and how many there are. */
struct run_list {
	struct text text;
	size_t count;
};

static void listing_add(struct run_list *listing, const char *name)
{
	if (++listing->count <= LISTED_MAX)
		text_list(&listing->text, "'%s'", name);
}

static void listing_add_row(struct run_list *listing, const struct comparison_row *row)
{
	SCOPED(free) char *title = row_title(row);

	listing_add(listing, title);
}

static const char *listing_end(struct run_list *listing)
{
	if (listing->count > LISTED_MAX)
		text_printf(&listing->text, " and %zu more", listing->count - LISTED_MAX);
	return listing->text.at;
}

/* Whether METRIC takes part at all: each side that there is has looked for it. */
static bool is_compared(const struct comparison *comparison, const struct gate_metric *metric)
{
	const struct samples *bases = &comparison->runs[SIDE_BASE];

	return (!bases->count || samples_know(bases, metric)) &&
	       samples_know(&comparison->runs[SIDE_NEW], metric);
}

/*
 * Returns a compared metric of PART, or NULL. It prefers one that makes PART mandatory, since the
 * gate is then undecided if a run lacks PART.
 */
static const struct gate_metric *compared_metric(const struct comparison *comparison,
						 const struct part *part)
{
	const struct gate_metric *found = NULL;

	VECTOR_EACH(metric, &comparison->policy->catalogue->metrics) {
		if (metric->part != part || !is_compared(comparison, metric))
			continue;
		if (policy_needs(comparison->policy, metric))
			return metric;
		found = found ? found : metric;
	}
	return found;
}

static void check_undecided_part(struct comparison *comparison, const struct part *part)
{
	bool is_given = false;
	const struct gate_metric *metric = compared_metric(comparison, part);
	SCOPED(free) struct run_list lacking = { 0 };

	for (enum side side = 0; metric && side < SIDES; side++) {
		VECTOR_EACH(sample, &comparison->runs[side]) {
			if (metrics_gives(sample->metrics, part))
				is_given |= !metrics_is_quiet(sample->metrics, part);
			else if (metrics_knows(sample->metrics, metric))
				listing_add(&lacking, sample->name);
		}
	}
	if (lacking.count && is_given)
		notes_add(
			policy_needs(comparison->policy, metric) ? &comparison->reasons
								 : &comparison->warnings,
			"only some runs give the %s metrics, and %s cannot: record every run with "
			"the same events ('ftally info' tells what a trace lacks). If they only "
			"never happened in the window, record with ftally-record, whose files say what was enabled",
			part->name, listing_end(&lacking));
}

static bool part_is_judged(const struct run_check *check, const struct part *part)
{
	const struct policy *policy = check->policy;

	VECTOR_EACH(metric, &policy->catalogue->metrics) {
		if (metric->part == part && policy_judges(policy, metric) &&
		    (!check->comparison || is_compared(check->comparison, metric) ||
		     policy_has_rule(policy, metric, NULL, true)))
			return true;
	}
	return false;
}

static void check_undecided_unknown_time(const struct run_check *check, const struct sample *sample,
					 const struct part *part)
{
	int64_t allowed = check->policy->max_lost;
	int64_t unknown = WHOLE_SHARE - sample->metrics->parts.at[part->index].known;
	struct short_text share = quantity_text(unknown, DIMENSION_SHARE);
	const struct analysis *table = part->analysis;

	if (unknown <= allowed || !part_is_judged(check, part))
		return;
	if (table && table->metrics->often_unknown)
		notes_add(check->warnings,
			  "in '%s', %s is unknown for %s of the time, which the %s metrics leave "
			  "out: %s",
			  sample->name, table->metrics->often_unknown, share.at, table->name,
			  table->metrics->advice);
	else
		notes_add(
			check->reasons,
			"in '%s', %s of the time is unknown to the %s table, and %s%% is allowed: "
			"see where with 'ftally %s', then record again, leave that time out "
			"with --from and --to, or raise --max-lost",
			sample->name, share.at, part->name,
			quantity_exact(allowed, DIMENSION_SHARE).at, table ? table->name : "info");
}

void check_undecided_run(const struct run_check *check, const struct sample *sample)
{
	const struct policy *policy = check->policy;
	int64_t lost = metrics_find(sample->metrics, policy->catalogue->lost, "")->value;

	if (sample->metrics->damaged)
		notes_add(
			check->reasons,
			"the recording behind '%s' is damaged, so a part of the run is missing: copy "
			"or record it again, or leave it out",
			sample->name);
	if (sample->metrics->lost_untimed && policy->max_lost < WHOLE_SHARE)
		notes_add(check->reasons,
			  "'%s' lost events, and nothing says when: record it again with a larger "
			  "buffer, or accept any loss with --max-lost 100%%",
			  sample->name);
	if (lost > policy->max_lost) {
		notes_add(
			check->reasons,
			"'%s' lost events in %s of its time, and %s%% is allowed: record it again with "
			"a larger buffer or fewer events, or raise --max-lost",
			sample->name, quantity_text(lost, DIMENSION_SHARE).at,
			quantity_exact(policy->max_lost, DIMENSION_SHARE).at);
		return;
	}
	VECTOR_EACH(part, &policy->catalogue->parts) {
		if (metrics_gives(sample->metrics, part))
			check_undecided_unknown_time(check, sample, part);
	}
}

static void check_undecided_subjects(struct comparison *comparison)
{
	SCOPED(free) struct run_list gone = { 0 };

	VECTOR_EACH(row, &comparison->rows) {
		if (row->verdict == VERDICT_GONE)
			listing_add_row(&gone, row);
	}
	if (gone.count)
		notes_add(
			&comparison->reasons,
			"%s mattered in every base run and %s missing from most or all new ones: see that the workload ran "
			"or, if the change is meant, record a new baseline or set it aside with --ignore",
			listing_end(&gone), gone.count == 1 ? "is" : "are");
}

/* One row that is too sparse must not stop a gate that can judge the others, but it is named. */
static void warn_of_untested_rises(struct comparison *comparison)
{
	SCOPED(free) struct run_list risen = { 0 };

	VECTOR_EACH(row, &comparison->rows) {
		if (row->verdict == VERDICT_UNTESTED && row->change > 0)
			listing_add_row(&risen, row);
	}
	if (risen.count)
		notes_add(
			&comparison->warnings,
			"%s rose, but too few runs have a value for the test: record more or longer runs, or "
			"give a rule with --limit",
			listing_end(&risen));
}

static void check_undecided_test(struct comparison *comparison)
{
	const struct policy *policy = comparison->policy;
	size_t bases = comparison->runs[SIDE_BASE].count, news = comparison->runs[SIDE_NEW].count;
	bool any_gated = false, any_ignored = false;

	VECTOR_EACH(row, &comparison->rows) {
		any_ignored |= row->is_ignored && policy_gates(policy, row->metric, row->subject);
		if (!row->is_tested)
			continue;
		if (enough_runs(row->valued[SIDE_BASE], row->valued[SIDE_NEW])) {
			warn_of_untested_rises(comparison);
			return;
		}
		any_gated = true;
	}
	/*
	 * The user gave rules and did not ask for the test, so too few runs are only worth a
	 * warning.
	 */
	if (policy->rules.count && !policy->gates.count && policy->defaults != GATE_DEFAULT)
		warn_of_untested_rises(comparison);
	else if (!any_gated && any_ignored)
		notes_add(&comparison->warnings,
			  "every gated metric is ignored, so the test could not fail");
	else if (!any_gated && policy->defaults == GATE_NONE && !policy->gates.count)
		notes_add(
			&comparison->reasons,
			"'gate none' leaves only the rules, and there are none: give some with --limit");
	else if (!any_gated)
		notes_add(
			&comparison->reasons,
			"the runs hold no gated metric, so nothing could fail: record real-time tasks, "
			"locks, I/O or spans, choose one with --gate, or give rules with --limit");
	else if (enough_runs(bases, news))
		notes_add(
			&comparison->reasons,
			"too few runs have a value for any one gated metric to tell a change from "
			"noise: record more or longer runs, or give rules with --limit");
	else
		notes_add(
			&comparison->reasons,
			"too few runs to tell a change from noise (%zu base, %zu new): record at least 4 a "
			"side, and better 5 to 7, or give rules such as --limit 'rt.runtime[*] <= +10%%'",
			bases, news);
}

static bool is_quiet_in_all(const struct samples *runs, const struct part *part)
{
	VECTOR_EACH(run, runs) {
		if (!metrics_is_quiet(run->metrics, part))
			return false;
	}
	return true;
}

static bool lacks_base(const struct comparison *comparison, const struct rule *rule)
{
	return rule_needs_base(rule) && !samples_know(&comparison->runs[SIDE_BASE], rule->metric);
}

/* With no test, a pass has to rest on some rule. */
static void check_undecided_unchecked_rules(struct comparison *comparison)
{
	VECTOR_EACH(rule, &comparison->policy->rules) {
		if (!lacks_base(comparison, rule))
			return;
	}
	notes_add(&comparison->reasons,
		  "no rule could be checked against this baseline, so nothing could fail: make it "
		  "again from its traces, or give a fixed bound");
}

static void check_undecided_rule(struct comparison *comparison, const struct rule *rule)
{
	SCOPED(free) struct run_list subjects = { 0 };
	const char *name = rule->metric->name;
	const struct sample *run = comparison->runs[SIDE_NEW].at;
	bool in_new_run = false;

	/* The rule's own pattern stands for its subjects, which may be in no run. */
	if (!run || policy_ignores(comparison->policy, rule->metric, rule->pattern))
		return;
	/* If none of the table's events happened, every upper bound holds. */
	if (!rule->at_least && is_quiet_in_all(&comparison->runs[SIDE_NEW], rule->metric->part))
		return;
	if (lacks_base(comparison, rule)) {
		notes_add(
			&comparison->warnings,
			"the rule '%s' is not checked, since the base runs were measured without %s",
			rule->text, name);
		return;
	}
	VECTOR_EACH(row, &comparison->rows) {
		if (!rule_is_about(rule, row->metric, row->subject))
			continue;
		if (row->is_ignored || row->verdict == VERDICT_UNFINISHED ||
		    (rule_applies(rule, row) &&
		     (row->present[SIDE_NEW] || row->verdict == VERDICT_BROKEN)))
			return;
		in_new_run |= row->present[SIDE_NEW] > 0;
	}
	VECTOR_EACH(reading, &run->metrics->readings) {
		if (reading->metric == rule->metric)
			listing_add(&subjects, reading->subject);
	}
	if (in_new_run)
		notes_add(
			&comparison->reasons,
			"the rule '%s' matches nothing in the base runs: record a new baseline, or "
			"give it a fixed bound",
			rule->text);
	else if (subjects.count)
		notes_add(
			&comparison->reasons,
			"the rule '%s' matches nothing: see that the workload ran, or correct the "
			"subject; '%s' has %s for %s",
			rule->text, run->name, name, listing_end(&subjects));
	else
		notes_add(
			&comparison->reasons,
			"the rule '%s' matches nothing, since '%s' has no %s: record its events ('ftally "
			"info' tells how), or drop the rule",
			rule->text, run->name, name);
}

/* A --gate with a mistyped subject would leave its row untested, and nobody would know. */
static void check_undecided_gate(struct comparison *comparison, const struct selector *gate)
{
	SCOPED(free) struct run_list subjects = { 0 };
	bool could_match = false;

	VECTOR_EACH(row, &comparison->rows) {
		if (selector_matches(gate, row->metric, row->subject))
			return;
		if (text_matches(gate->metric, row->metric->name))
			listing_add_row(&subjects, row);
	}
	VECTOR_EACH(metric, &comparison->policy->catalogue->metrics)
		could_match |= text_matches(gate->metric, metric->name) &&
			       samples_know(&comparison->runs[SIDE_BASE], metric) &&
			       !policy_ignores(comparison->policy, metric, gate->subject) &&
			       !is_quiet_in_all(&comparison->runs[SIDE_NEW], metric->part);
	if (could_match && subjects.count)
		notes_add(
			&comparison->reasons,
			"'%s' matches nothing: see that the workload ran, or correct the subject; "
			"the runs have %s",
			gate->text, listing_end(&subjects));
	else if (could_match)
		notes_add(
			&comparison->reasons,
			"'%s' matches nothing, since the runs have no such metric: record its events "
			"('ftally info' tells how), or drop it",
			gate->text);
}

/* The same goes for a metric of the user's own that no run has a value for. */
static void check_undecided_definition(struct comparison *comparison,
				       const struct gate_metric *metric)
{
	if (!policy_judges(comparison->policy, metric) || !is_compared(comparison, metric))
		return;
	for (enum side side = 0; side < SIDES; side++) {
		VECTOR_EACH(sample, &comparison->runs[side]) {
			if (metrics_gives(sample->metrics, metric->part))
				return;
		}
	}
	notes_add(&comparison->reasons,
		  "no run can give %s: see what 'ftally %s TRACE' says, or drop the metric",
		  metric->name, metric->definition);
}

void comparison_check_undecided(struct comparison *comparison)
{
	const struct policy *policy = comparison->policy;
	struct run_check check = { policy, comparison, &comparison->reasons,
				   &comparison->warnings };

	VECTOR_EACH(part, &policy->catalogue->parts)
		check_undecided_part(comparison, part);
	for (enum side side = 0; side < SIDES; side++) {
		VECTOR_EACH(sample, &comparison->runs[side])
			check_undecided_run(&check, sample);
	}
	check_undecided_subjects(comparison);
	VECTOR_EACH(rule, &policy->rules)
		check_undecided_rule(comparison, rule);
	if (!policy->has_test) {
		warn_of_untested_rises(comparison);
		check_undecided_unchecked_rules(comparison);
		return;
	}
	VECTOR_EACH(gate, &policy->gates)
		check_undecided_gate(comparison, gate);
	VECTOR_EACH(metric, &policy->catalogue->metrics) {
		if (metric->definition)
			check_undecided_definition(comparison, metric);
	}
	check_undecided_test(comparison);
}
