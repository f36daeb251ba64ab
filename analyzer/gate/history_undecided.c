/* The ways in which `history --since` could pass by accident. Each reason says what to do. */
#include "analyzer/gate/undecided.h"
#include "analyzer/gate/unfinished.h"
#include "util/text.h"

/* Past this many, one more would go unread. */
#define SUBJECTS_NAMED_MAX 20

static void check_undecided_runs(struct history *history)
{
	VECTOR_EACH(build, &history->builds) {
		bool could_fail = (size_t)(build - history->builds.at) > history->since;

		/* An old run that lost events must not hold up every later build. */
		VECTOR_EACH(run, build) {
			struct notes *notes = could_fail || run->metrics->damaged
						      ? &history->reasons
						      : &history->warnings;

			check_undecided_run(&(struct run_check){ history->policy, NULL, notes,
								 &history->warnings },
					    run);
		}
	}
}

/* Whether SERIES mattered in every run up to the build `since`, and the last build lacks it. */
static bool is_gone(const struct history *history, const struct history_series *series)
{
	const struct gate_metric *metric = series->metric;
	const struct samples *last = &history->builds.at[history->builds.count - 1];
	const int64_t *value = series->values;
	bool mattered = false;

	for (size_t build = 0; build <= history->since; build++) {
		VECTOR_EACH(run, &history->builds.at[build]) {
			bool is_measured = metrics_measures(run->metrics, metric);

			mattered |= is_measured;
			if (*value++ <= metric->floor && is_measured)
				return false;
		}
	}
	VECTOR_EACH(run, last) {
		if (metrics_find(run->metrics, metric, series->subject))
			return false;
	}
	return mattered && samples_know(last, metric);
}

static void check_undecided_subjects(struct history *history)
{
	size_t named = 0;

	VECTOR_EACH(series, &history->series) {
		if (!(series->metric->traits & METRIC_VITAL) || !series->is_judged ||
		    !is_gone(history, series) || named++ >= SUBJECTS_NAMED_MAX)
			continue;

		SCOPED(free) char *title = subject_title(series->metric, series->subject);

		notes_add(
			&history->reasons,
			"'%s' mattered in every run up to '%s' and is missing from the last build: see "
			"that the workload ran or, if the change is meant, move --since past it",
			title, history->names[history->since]);
	}
}

/* The first build with the longest unfinished stretch of SERIES, or NO_BUILD if there is none. */
static size_t build_most_like_hung(const struct history *history,
				   const struct history_series *series)
{
	size_t found = NO_BUILD;
	int64_t longest = 0;

	VECTOR_EACH(build, &history->builds) {
		VECTOR_EACH(run, build) {
			const struct reading *open = readings_find(&run->metrics->unfinished,
								   series->metric, series->subject);

			if (open && open->value > longest) {
				longest = open->value;
				found = build - history->builds.at;
			}
		}
	}
	return found;
}

/* A hang is in no value, so the test cannot see it. */
static void check_undecided_unfinished(const struct history *history,
				       const struct history_series *series, struct notes *notes)
{
	size_t suspect = build_most_like_hung(history, series), earlier_runs = 0;
	size_t first = history->since == NO_BUILD ? suspect : history->since + 1;
	struct longest_unfinished longest[2] = { 0 }; /* before the build `first`, and from it on */

	if (suspect == NO_BUILD)
		return;
	for (size_t build = 0; build < history->builds.count; build++) {
		const struct samples *runs = &history->builds.at[build];

		earlier_runs += build < first ? runs->count : 0;
		longest_unfinished_add(&longest[build >= first], runs, series->metric,
				       series->subject);
	}
	if (is_new_hang(series->metric, median_of_values(series->values, earlier_runs), &longest[0],
			&longest[1]))
		unfinished_add_reason(notes, series->metric, series->subject, &longest[1], NULL);
}

/* A change cannot show among the builds that an earlier release measured without the metric. */
static void warn_of_unknown_metrics(struct history *history)
{
	SCOPED(free) struct text names = { 0 };
	const struct gate_metric *last = NULL;

	VECTOR_EACH(series, &history->series) {
		bool is_known = true;

		if (!series->is_judged || series->metric == last)
			continue;
		last = series->metric;
		VECTOR_EACH(build, &history->builds)
			is_known &= samples_know(build, last);
		if (!is_known)
			text_list(&names, "%s", last->name);
	}
	if (names.count)
		notes_add(&history->warnings,
			  "some builds were measured without %s, where a change may therefore not "
			  "show: make their metrics files again",
			  names.at);
}

static void check_undecided_policy(const struct history *history, struct notes *notes)
{
	const struct policy *policy = history->policy;
	bool any_judged = false;

	VECTOR_EACH(gate, &policy->gates) {
		bool matches = false;

		VECTOR_EACH(series, &history->series)
			matches |= selector_matches(gate, series->metric, series->subject);
		if (!matches)
			notes_add(notes,
				  "'%s' matches nothing: see that the workload ran, or correct it",
				  gate->text);
	}
	VECTOR_EACH(rule, &policy->rules) {
		bool matches = policy_ignores(policy, rule->metric, rule->pattern);

		VECTOR_EACH(series, &history->series)
			matches |= rule_is_about(rule, series->metric, series->subject);
		if (!matches)
			notes_add(
				notes,
				"the rule '%s' matches nothing: see that the workload ran, or correct it",
				rule->text);
	}
	VECTOR_EACH(series, &history->series)
		any_judged |= series->is_judged || series->ignored_by;
	if (!any_judged && history->since != NO_BUILD)
		notes_add(
			notes,
			"the runs hold no gated metric, so nothing could fail: choose one with --gate");
}

void history_check_undecided(struct history *history, size_t points, size_t later_points)
{
	/* Without --since there is no verdict to withhold. */
	struct notes *notes = history->since == NO_BUILD ? &history->warnings : &history->reasons;
	const char *unit = points == history->builds.count ? "builds" : "runs";

	check_undecided_runs(history);
	check_undecided_policy(history, notes);
	if (points < POINTS_MIN)
		notes_add(
			notes,
			"%zu runs are too few to tell a change from noise: give at least %d, and better "
			"14 or more",
			points, POINTS_MIN);
	else if (history->is_untested)
		notes_add(
			notes,
			"no build has %d runs before it and %d from it on, so no change could show: "
			"give more builds, or use 'ftally compare'",
			STAY_POINTS, STAY_POINTS);
	else if (points < AMPLE_POINTS && history->since != NO_BUILD && !history_fails(history))
		notes_add(&history->warnings,
			  "among fewer than %d %s, a change that was later undone seldom shows",
			  AMPLE_POINTS, unit);
	warn_of_unknown_metrics(history);
	VECTOR_EACH(series, &history->series) {
		if (series->is_judged)
			check_undecided_unfinished(history, series, notes);
	}
	if (history->since == NO_BUILD)
		return;
	check_undecided_subjects(history);
	/* With no later build at all, there is nothing that could have got worse. */
	if (later_points < STAY_POINTS)
		notes_add(
			later_points ? &history->reasons : &history->warnings,
			"a change after '%s' cannot show yet, since it has to stay for %d %s: to judge "
			"the newest build at once, use 'ftally compare'",
			history->names[history->since], STAY_POINTS, unit);
}
