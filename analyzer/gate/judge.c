#include "analyzer/gate/judge.h"

#include "analyzer/gate/undecided.h"
#include "analyzer/gate/unfinished.h"

/* Past this many, one more warning would go unread. */
#define WARNINGS_MAX 100

static void add_row(struct comparison *comparison, const struct reading *reading)
{
	struct comparison_row row = { reading->metric, reading->subject, .change = NO_VALUE,
				      .uncertainty = NO_VALUE, .chance = NO_VALUE };
	size_t bases = comparison->runs[SIDE_BASE].count;
	SCOPED(free)
	int64_t *room = xcalloc(bases + comparison->runs[SIDE_NEW].count, sizeof(int64_t));
	struct sorted sides[SIDES] = { { room }, { room + bases } };

	for (enum side side = 0; side < SIDES; side++) {
		const struct samples *runs = &comparison->runs[side];

		row.values[side] = xcalloc(runs->count + 1, sizeof(int64_t));
		VECTOR_EACH(run, runs) {
			row.values[side][run - runs->at] =
				sample_value(run, row.metric, row.subject);
			row.present[side] += !!metrics_find(run->metrics, row.metric, row.subject);
		}
		sorted_fill(row.values[side], runs->count, &sides[side]);
		row.valued[side] = sides[side].count;
		row.medians[side] = sorted_median(&sides[side]);
	}
	if (row.valued[SIDE_BASE] && row.valued[SIDE_NEW])
		row.change = row.medians[SIDE_NEW] - row.medians[SIDE_BASE];
	if (row.valued[SIDE_BASE] >= 2 && row.valued[SIDE_NEW] >= 2) {
		struct yuen yuen = yuen_compare(&sides[SIDE_BASE], &sides[SIDE_NEW]);

		row.uncertainty = yuen_uncertainty(&yuen);
	}
	*VECTOR_PUSH(&comparison->rows) = row;
}

/* Names the metrics that have readings on one side, and that the runs of SIDE never looked for. */
static void note_left_out(struct comparison *comparison, const struct readings *all, enum side side)
{
	SCOPED(free) struct text names = { 0 };
	bool could_fail = false;
	size_t count = 0;

	VECTOR_EACH(reading, all) {
		if ((reading > all->at && reading[-1].metric == reading->metric) ||
		    samples_know(&comparison->runs[side], reading->metric))
			continue;
		text_list(&names, "%s", reading->metric->name);
		could_fail |= side == SIDE_NEW && policy_needs(comparison->policy, reading->metric);
		count++;
	}
	if (count && comparison->runs[side].count)
		notes_add(
			could_fail ? &comparison->reasons : &comparison->warnings,
			"%s %s left out of the comparison, since the %s runs were measured without "
			"%s: make their metrics files again to include %s",
			names.at, count == 1 ? "is" : "are", side == SIDE_BASE ? "base" : "new",
			count == 1 ? "it" : "them", count == 1 ? "it" : "them");
}

/* A row for each reading that both sides looked for. Any other, or a meta row, needs a rule. */
static void add_rows(struct comparison *comparison)
{
	SCOPED(free) struct readings all = samples_list_rows(comparison->runs, SIDES);

	for (enum side side = 0; side < SIDES; side++)
		note_left_out(comparison, &all, side);
	samples_list_unfinished(&comparison->runs[SIDE_NEW], &all);
	VECTOR_EACH(reading, &all) {
		bool compares = samples_know(&comparison->runs[SIDE_BASE], reading->metric);

		if (!samples_know(&comparison->runs[SIDE_NEW], reading->metric))
			continue;
		if ((compares && !metric_is_meta(reading->metric)) ||
		    policy_has_rule(comparison->policy, reading->metric, reading->subject,
				    !compares))
			add_row(comparison, reading);
	}
}

/* A subject with nothing but unfinished stretches has a row only if those decide something. */
static void drop_empty_rows(struct comparison *comparison)
{
	size_t kept = 0;

	VECTOR_EACH(row, &comparison->rows) {
		if (row->present[SIDE_BASE] || row->present[SIDE_NEW] ||
		    verdict_is_bad(row->verdict)) {
			comparison->rows.at[kept++] = *row;
			continue;
		}
		for (enum side side = 0; side < SIDES; side++)
			free(row->values[side]);
	}
	comparison->rows.count = kept;
}

/* What can be said of a row with no test and no rule. */
static enum verdict describe(const struct comparison_row *row)
{
	int64_t base = row->medians[SIDE_BASE], new = row->medians[SIDE_NEW];

	if (row->change == NO_VALUE)
		return VERDICT_ONE_SIDED;
	if (!rise_matters(MIN(base, new), MAX(base, new), row->metric->floor))
		return VERDICT_UNCHANGED;
	if (row->is_gated)
		return VERDICT_UNTESTED;
	if (llabs(row->change) <= row->uncertainty)
		return VERDICT_NOISE;
	return row->change > 0 ? VERDICT_HIGHER : VERDICT_LOWER;
}

/*
 * The +/- has to agree with the verdict. Yuen's interval may not, because only the permutation test
 * corrects for the number of rows. So the score that the test requires is turned into a size of
 * change, which is shown where the two disagree.
 */
static int64_t uncertainty_by_test(const struct comparison_row *row,
				   const struct metric_samples *series)
{
	int64_t size = llabs(row->change);
	int64_t bar = (int64_t)MIN(series->needed * (double)size, (double)QUANTITY_MAX);

	if (!series->is_clear)
		return MAX(MAX(bar, size), row->uncertainty);
	bar = MIN(bar, size - 1);
	return row->uncertainty < size ? MAX(row->uncertainty, bar) : bar;
}

/* Tests for a rise from side FROM to the other; the rows that clearly rose get the verdict. */
static void test_rows(struct comparison *comparison, enum side from, enum verdict verdict)
{
	size_t runs[] = { comparison->runs[from].count, comparison->runs[!from].count }, next = 0;
	SCOPED(free) VECTOR(struct metric_samples) all = { 0 };

	VECTOR_EACH(row, &comparison->rows) {
		if (row->is_tested)
			*VECTOR_PUSH(&all) =
				(struct metric_samples){ { row->values[from], row->values[!from] },
							 row->metric->floor };
	}
	permutation_test(all.at, all.count, runs);
	VECTOR_EACH(row, &comparison->rows) {
		const struct metric_samples *series =
			row->is_tested && all.at ? &all.at[next++] : NULL;

		if (series && series->chance != NO_VALUE) {
			row->chance = series->chance;
			row->uncertainty = uncertainty_by_test(row, series);
			row->verdict = series->is_clear ? verdict : VERDICT_NOISE;
		}
	}
}

/* A rule that holds does not excuse a row that the test found worse. */
static void apply_rules(struct comparison_row *row, const struct policy *policy, int64_t interval)
{
	int64_t base = row->medians[SIDE_BASE], new = row->medians[SIDE_NEW];

	VECTOR_EACH(rule, &policy->rules) {
		if (!rule_applies(rule, row))
			continue;
		if (!rule_holds(rule, base, new, interval)) {
			row->verdict = VERDICT_BROKEN;
			row->rule = rule->text;
			row->excess = rule_excess(rule, base, new, interval);
			return;
		}
		if (row->verdict != VERDICT_WORSE) {
			row->verdict = VERDICT_HOLDS;
			row->rule = row->rule ? row->rule : rule->text;
		}
	}
}

/* The first rule on ROW that the new value VALUE would break, or NULL. */
static const struct rule *undecided_rule(const struct comparison *comparison,
					 const struct comparison_row *row, int64_t value,
					 int64_t interval)
{
	struct comparison_row counted = *row;
	int64_t base =
		median_with_unfinished(&comparison->runs[SIDE_BASE], row->metric, row->subject);

	counted.medians[SIDE_BASE] = base;
	counted.medians[SIDE_NEW] = value;
	VECTOR_EACH(rule, &comparison->policy->rules) {
		if (rule_applies(rule, &counted) && !rule_holds(rule, base, value, interval))
			return rule;
	}
	return NULL;
}

static void check_unfinished(struct comparison *comparison, struct comparison_row *row,
			     int64_t interval)
{
	struct longest_unfinished longest[SIDES] = { 0 };

	for (enum side side = 0; side < SIDES; side++)
		longest_unfinished_add(&longest[side], &comparison->runs[side], row->metric,
				       row->subject);
	if (!longest[SIDE_NEW].run || verdict_fails(row->verdict))
		return;

	int64_t usual = row->medians[row->medians[SIDE_BASE] != NO_VALUE ? SIDE_BASE : SIDE_NEW];
	bool is_hang = is_new_hang(row->metric, usual, &longest[SIDE_BASE], &longest[SIDE_NEW]);
	const struct rule *rule = undecided_rule(
		comparison, row,
		median_with_unfinished(&comparison->runs[SIDE_NEW], row->metric, row->subject),
		interval);

	/*
	 * The median would hide a hang in only a few runs, so the worst run is checked against the
	 * rules too.
	 */
	if (!rule && is_hang)
		rule = undecided_rule(
			comparison, row,
			value_with_unfinished(longest[SIDE_NEW].run, row->metric, row->subject),
			interval);
	if (!rule && !(row->is_gated && is_hang))
		return;
	row->verdict = VERDICT_UNFINISHED;
	row->rule = rule ? rule->text : row->rule;
	unfinished_add_reason(&comparison->reasons, row->metric, row->subject, &longest[SIDE_NEW],
			      rule ? rule->text : NULL);
}

/*
 * Whether it matters that the row's subject is gone. Without the test, that is so only for a task,
 * or for a subject that a rule on its table matches.
 */
static bool is_watched(const struct comparison_row *row, const struct policy *policy)
{
	VECTOR_EACH(rule, &policy->rules) {
		if (rule->metric->part->analysis == row->metric->part->analysis &&
		    subject_matches(rule->pattern, row->subject))
			return true;
	}
	return policy->has_test || row->metric->traits & METRIC_OF_TASKS;
}

static bool matters_in_every_base(const struct comparison *comparison,
				  const struct comparison_row *row)
{
	const struct samples *bases = &comparison->runs[SIDE_BASE];

	for (size_t i = 0; i < bases->count; i++) {
		if (metrics_measures(bases->at[i].metrics, row->metric) &&
		    row->values[SIDE_BASE][i] <= row->metric->floor)
			return false;
	}
	return row->present[SIDE_BASE] && row->metric->traits & METRIC_VITAL;
}

/* A workload that died makes every metric look better. */
static void check_presence(struct comparison *comparison, struct comparison_row *row)
{
	size_t able = 0, present = row->present[SIDE_NEW];

	VECTOR_EACH(sample, &comparison->runs[SIDE_NEW])
		able += metrics_measures(sample->metrics, row->metric);
	if (present == able || !matters_in_every_base(comparison, row) ||
	    !is_watched(row, comparison->policy))
		return;

	SCOPED(free) char *title = row_title(row);

	/* Chance alone seldom takes a subject from over three runs in four, and only on this side.
	 */
	if (4 * present < able && !verdict_is_bad(row->verdict)) {
		row->verdict = VERDICT_GONE;
		row->uncertainty = NO_VALUE;
	} else if (present && comparison->warnings.count < WARNINGS_MAX) {
		notes_add(
			&comparison->warnings,
			"'%s' matters in every base run, but is missing from %zu of %zu new runs: see that the workload ran",
			title, able - present, able);
	}
}

/* Among the rows of noise, those that may hide a regression come first. */
static int verdict_rank(const struct comparison_row *row)
{
	return 2 * (int)row->verdict + (row->verdict == VERDICT_NOISE && !row_may_hide_a_rise(row));
}

static int worst_first(const void *a, const void *b)
{
	const struct comparison_row *first = a, *second = b;
	double sizes[] = { relative_size(first->medians[SIDE_BASE], first->change),
			   relative_size(second->medians[SIDE_BASE], second->change) };

	return ORDER(verdict_rank(first), verdict_rank(second)) ?:
	       ORDER(second->change > 0, first->change > 0) ?:
	       ORDER(sizes[1], sizes[0]) ?:
	       ORDER(first->metric->index, second->metric->index) ?: strcmp(first->subject, second->subject);
}

/* A run that is shorter than the interval fills no bucket. */
static int64_t longest_bucket(const struct samples *runs)
{
	int64_t longest = 1;

	VECTOR_EACH(sample, runs)
		longest = MAX(longest, metrics_window(sample->metrics));
	return MIN(longest, runs->at[0].metrics->interval);
}

void comparison_judge(struct comparison *comparison, struct policy *policy)
{
	size_t bases = comparison->runs[SIDE_BASE].count;
	int64_t interval = longest_bucket(&comparison->runs[SIDE_NEW]);
	struct run_groups groups = comparison_groups(comparison);

	runs_warn_of_machines(&groups, &comparison->warnings);
	policy_choose_test(policy, bases, enough_runs(bases, comparison->runs[SIDE_NEW].count));
	comparison->policy = policy;
	add_rows(comparison);
	VECTOR_EACH(row, &comparison->rows) {
		const struct selector *ignore = policy_ignores(policy, row->metric, row->subject);

		row->is_ignored = ignore;
		row->rule = ignore ? ignore->text : NULL;
		row->is_gated = !ignore && policy_gates(policy, row->metric, row->subject) &&
				samples_know(&comparison->runs[SIDE_BASE], row->metric);
		row->is_tested = row->is_gated && policy->has_test;
		row->verdict = describe(row);
	}
	test_rows(comparison, SIDE_BASE, VERDICT_WORSE);
	test_rows(comparison, SIDE_NEW, VERDICT_BETTER);
	VECTOR_EACH(row, &comparison->rows) {
		/* Too few runs have no spread worth showing. */
		if (row->verdict == VERDICT_UNTESTED)
			row->uncertainty = NO_VALUE;
		if (row->is_ignored)
			continue;
		apply_rules(row, policy, interval);
		check_unfinished(comparison, row, interval);
		check_presence(comparison, row);
	}
	drop_empty_rows(comparison);
	VECTOR_SORT(&comparison->rows, worst_first);
	comparison_check_undecided(comparison);
	if (comparison->rows.count && verdict_fails(comparison->rows.at[0].verdict))
		comparison->outcome = OUTCOME_FAIL;
	else if (comparison->reasons.count)
		comparison->outcome = OUTCOME_UNDECIDED;
}
