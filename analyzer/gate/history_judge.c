#include "analyzer/gate/history_judge.h"

#include "analyzer/gate/undecided.h"

/*
 * The runs of a build share its boot and its hour, so they differ less than runs of two builds do.
 * From this many builds on, each build's median is therefore one point. With fewer, only the runs
 * give enough points for a test.
 */
#define BUILDS_AS_POINTS 12

/* The points that the test sees. */
struct points {
	VECTOR(size_t) builds;
	bool are_builds;
};

static void add_series(struct history *history, const struct gate_metric *metric,
		       const char *subject)
{
	const struct policy *policy = history->policy;
	const struct selector *ignore = policy_ignores(policy, metric, subject);
	bool is_ruled = policy_has_rule(policy, metric, subject, false);

	if (metric_is_meta(metric) && !is_ruled)
		return;

	int64_t *value = xcalloc(history->run_count, sizeof(int64_t));

	*VECTOR_PUSH(&history->series) = (struct history_series){
		metric, subject, value,
		!ignore && (is_ruled || policy_gates(policy, metric, subject)),
		ignore ? ignore->text : NULL
	};
	VECTOR_EACH(build, &history->builds) {
		VECTOR_EACH(run, build)
			*value++ = sample_value(run, metric, subject);
	}
}

/* For the caller to free. */
static int64_t *values_at_points(const struct history *history, const struct history_series *series,
				 const struct points *points)
{
	int64_t *values = xcalloc(points->builds.count, sizeof(int64_t));
	const int64_t *next = series->values;

	for (size_t i = 0; i < points->builds.count; i++) {
		size_t runs = points->are_builds ? history->builds.at[i].count : 1;

		values[i] = median_of_values(next, runs);
		next += runs;
	}
	return values;
}

/* What can be said of a change with no rule. */
static enum verdict describe(const struct history_row *row, const struct policy *policy)
{
	const struct history_series *series = row->series;
	const struct level_change *change = &row->change;
	bool is_gated = series->is_judged && policy_gates(policy, series->metric, series->subject);

	if (!levels_differ(change->before, change->after, series->metric->floor))
		return VERDICT_UNCHANGED;
	if (change->after > change->before)
		return is_gated ? VERDICT_WORSE : VERDICT_HIGHER;
	if (!change->after && series->metric->traits & METRIC_VITAL)
		return VERDICT_GONE;
	return is_gated ? VERDICT_BETTER : VERDICT_LOWER;
}

static void apply_rules(const struct history *history, struct history_row *row)
{
	const struct level_change *change = &row->change;
	int64_t interval = history->builds.at[0].at[0].metrics->interval;

	VECTOR_EACH(rule, &history->policy->rules) {
		if (!rule_is_about(rule, row->series->metric, row->series->subject))
			continue;
		if (!rule_holds(rule, change->before, change->after, interval)) {
			row->verdict = VERDICT_BROKEN;
			row->rule = rule->text;
			row->fails |= history->since < change->last &&
				      !rule_holds(rule, change_level_at(change, history->since),
						  change->after, interval);
		} else if (!verdict_fails(row->verdict) && row->verdict != VERDICT_UNCHANGED) {
			row->verdict = VERDICT_HOLDS;
			row->rule = rule->text;
		}
	}
}

static void add_rows(struct history *history, const struct history_series *series,
		     const struct level_changes *changes, bool is_tested)
{
	size_t count = history->rows.count;

	VECTOR_EACH(change, changes) {
		struct history_row row = { series, *change, .rule = series->ignored_by };

		row.verdict = describe(&row, history->policy);
		/* Of a drift, only the part after that build counts. */
		row.fails = row.verdict == VERDICT_WORSE &&
			    rise_matters(change_level_at(change, history->since), change->after,
					 series->metric->floor);
		if (series->is_judged)
			apply_rules(history, &row);
		if (row.verdict != VERDICT_UNCHANGED)
			*VECTOR_PUSH(&history->rows) = row;
	}
	history->changed += history->rows.count - count;
	if (history->rows.count > count)
		return;

	int64_t median = median_of_values(series->values, history->run_count);

	*VECTOR_PUSH(&history->rows) = (struct history_row){
		series,
		{ NO_BUILD, NO_BUILD, .before = median, .after = median, .chance = NO_VALUE },
		is_tested ? VERDICT_UNCHANGED : VERDICT_UNTESTED,
		series->ignored_by,
	};
}

/* The judged series and the others are tested apart, so that the many shown ones cost no power. */
static void test_series(struct history *history, const struct points *points, bool judged)
{
	SCOPED(free) struct cuts *cuts = xcalloc(history->series.count + 1, sizeof(struct cuts));
	SCOPED(free) VECTOR(struct point_series) all = { 0 };

	VECTOR_EACH(series, &history->series) {
		bool is_ruled = judged && policy_has_rule(history->policy, series->metric,
							  series->subject, false);

		if (series->is_judged == judged)
			*VECTOR_PUSH(&all) = (struct point_series){
				values_at_points(history, series, points),
				is_ruled ? NO_VALUE : series->metric->floor,
				&cuts[series - history->series.at],
			};
	}
	if (!history->is_untested)
		change_points_find(all.at, all.count, points->builds.at, points->builds.count,
				   history->threads);
	VECTOR_EACH(one, &all) {
		SCOPED(free)
		struct level_changes changes =
			level_changes_fit(one, points->builds.at, points->builds.count);
		size_t valued = 0;

		for (size_t point = 0; point < points->builds.count; point++)
			valued += one->values[point] != NO_VALUE;
		add_rows(history, &history->series.at[one->cuts - cuts], &changes,
			 !history->is_untested && valued >= POINTS_MIN);
		free((int64_t *)one->values);
		free(one->cuts->at);
	}
}

static int worst_first(const void *a, const void *b)
{
	const struct history_row *first = a, *second = b;
	const struct level_change *one = &first->change, *other = &second->change;

	return ORDER(second->fails, first->fails) ?:
	       ORDER(history_row_has_change(second), history_row_has_change(first)) ?:
	       ORDER(first->verdict, second->verdict) ?:
	       ORDER(relative_size(other->before, other->after - other->before), relative_size(one->before, one->after - one->before)) ?:
	       ORDER(first->series, second->series) ?:
	       ORDER(one->first, other->first);
}

/* Whether some cut between two builds has enough points on either side. */
static bool can_be_tested(const struct points *points)
{
	size_t count = points->builds.count;

	return count >= POINTS_MIN &&
	       points->builds.at[STAY_POINTS - 1] != points->builds.at[count - STAY_POINTS];
}

void history_judge(struct history *history, struct policy *policy)
{
	SCOPED(free)
	struct readings rows = samples_list_rows(history->builds.at, history->builds.count);
	SCOPED(free)
	struct points points = { .are_builds = history->builds.count >= BUILDS_AS_POINTS };

	VECTOR_EACH(build, &history->builds) {
		for (size_t i = 0; i < (points.are_builds ? 1 : build->count); i++)
			*VECTOR_PUSH(&points.builds) = build - history->builds.at;
		history->run_count += build->count;
	}

	struct run_groups groups = history_groups(history);

	runs_warn_of_machines(&groups, &history->warnings);
	history->is_untested = !can_be_tested(&points);
	policy_choose_test(policy, true, true);
	history->policy = policy;
	VECTOR_EACH(row, &rows)
		add_series(history, row->metric, row->subject);
	test_series(history, &points, true);
	test_series(history, &points, false);
	VECTOR_SORT(&history->rows, worst_first);

	size_t later = 0;

	VECTOR_EACH(build, &points.builds)
		later += *build > history->since;
	history_check_undecided(history, points.builds.count, later);
	if (history_fails(history))
		history->outcome = OUTCOME_FAIL;
	else if (history->reasons.count || history->is_untested)
		history->outcome = OUTCOME_UNDECIDED;
}
