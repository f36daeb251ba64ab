#include "analyzer/diff/differences.h"

#include "analyzer/diff/part_words.h"

#define OF_ONE_KIND_MAX 2
#define DIFFERENCES_MAX 6
/* A smaller change in the rate of a system call, per second, is not listed. */
#define CALLS_FLOOR 5

struct difference {
	const char *phrase, *subject;
	enum dimension dimension;
	int64_t before, after;
	bool is_new_task, is_new_class; /* A new class: same CPU time, other priority. */
	size_t kind, place; /* The largest change of a kind has the place 0. */
};

struct differences {
	struct difference *at;
	size_t count, capacity;
};

/* Runs that are too few to show their noise need a larger change. */
static bool is_plain(const struct difference *difference, enum clarity clarity, int64_t floor)
{
	int64_t low = MIN(difference->before, difference->after),
		high = MAX(difference->before, difference->after);

	return rise_matters(low, high, floor) &&
	       (clarity == CLARITY_PLAIN || (clarity == CLARITY_UNTESTED && high > 2 * low));
}

static bool is_told(const struct reading *row, const struct chosen_subjects *subjects, size_t told)
{
	const char *split =
		row->metric->dimension == DIMENSION_LOAD ? split_of_metric(row->metric) : NULL;

	for (size_t i = 0; split && i < MIN(told, subjects->count); i++) {
		if (text_equal(subjects->at[i]->kind.name, split) &&
		    text_equal(subjects->at[i]->name, row->subject))
			return true;
	}
	return false;
}

static void compare_metric(const struct samples runs[SIDES], const struct diff *diff,
			   const struct reading *row, struct differences *found)
{
	size_t counts[SIDES] = { runs[SIDE_BASE].count, runs[SIDE_NEW].count };
	SCOPED(free) VECTOR(int64_t) values = { 0 };
	const struct subject_change *task =
		text_equal(split_of_metric(row->metric) ?: "", CPU_TIME_SPLIT)
			? diff_find(diff, CPU_TIME_SPLIT, row->subject)
			: NULL;

	for (enum side side = 0; side < SIDES; side++) {
		VECTOR_EACH(run, &runs[side])
			*VECTOR_PUSH(&values) = sample_value(run, row->metric, row->subject);
	}

	struct difference difference = { row->metric->declared->phrase,
					 row->subject,
					 row->metric->dimension,
					 median_of_values(values.at, counts[SIDE_BASE]),
					 median_of_values(values.at + counts[SIDE_BASE],
							  counts[SIDE_NEW]),
					 .kind = row->metric->index };

	difference.is_new_task =
		task && task->runs[SIDE_BASE] && !task->counts[SIDE_BASE] && !difference.before;
	if (difference.before == NO_VALUE || difference.after == NO_VALUE)
		return;
	difference.is_new_class =
		task && subject_is_on_both_sides(task) &&
		llabs(task->change) < llabs(difference.after - difference.before) / 4;
	/*
	 * The task changed its class. Its real-time row says so, and this row would only repeat it.
	 */
	if (difference.is_new_class && row->metric->declared->split)
		return;
	if (is_plain(&difference,
		     clarity_of_change(values.at, counts,
				       ORDER(difference.after, difference.before)),
		     row->metric->floor))
		*VECTOR_PUSH(found) = difference;
}

static void compare_calls(const struct subject_change *call, struct differences *found)
{
	struct difference difference = { "the rate of {}()", call->name, DIMENSION_RATE,
					 .kind = SIZE_MAX };

	if (!subject_is_on_both_sides(call))
		return;
	difference.before = metric_scale(call->amounts[SIDE_BASE], NS_PER_S * ONE_PER_S,
					 call->known[SIDE_BASE]);
	difference.after =
		metric_scale(call->amounts[SIDE_NEW], NS_PER_S * ONE_PER_S, call->known[SIDE_NEW]);
	if (is_plain(&difference, call->clarity, CALLS_FLOOR * ONE_PER_S))
		*VECTOR_PUSH(found) = difference;
}

static double factor_of(const struct difference *difference)
{
	return relative_size(MIN(difference->before, difference->after),
			     difference->after - difference->before);
}

/* Rates are ranked by the factor of their change, and times by its size. */
static int by_kind_and_size(const void *left, const void *right)
{
	const struct difference *a = left, *b = right;

	return ORDER(a->kind, b->kind) ?:
	       (a->dimension == DIMENSION_RATE ? ORDER(factor_of(b), factor_of(a)) : 0) ?:
	       ORDER(llabs(b->after - b->before), llabs(a->after - a->before)) ?: strcmp(a->subject, b->subject);
}

static int most_telling_first(const void *left, const void *right)
{
	const struct difference *a = left, *b = right;

	return ORDER(b->is_new_task, a->is_new_task) ?:
	       ORDER(a->place, b->place)	     ?:
	       ORDER(factor_of(b), factor_of(a))     ?: ORDER(a->kind, b->kind);
}

static void tell(const struct difference *difference, struct why *why)
{
	SCOPED(free) struct text text = { 0 };
	struct short_text after = quantity_text(difference->after, difference->dimension);

	word_pattern(difference->is_new_task || difference->is_new_class ? "the task {}"
									 : difference->phrase,
		     difference->subject, &text);
	if (difference->is_new_class)
		why_add(why, WHY_NOTE, "Also: %s now runs at a %s priority.", text.at,
			difference->after > difference->before ? "real-time" : "normal");
	else if (difference->is_new_task)
		why_add(why, WHY_NOTE, "Also: %s is new, and uses %s of CPU time.", text.at,
			after.at);
	else
		why_add(why, WHY_NOTE, "Also: %s %s from %s to %s.", text.at,
			difference->after > difference->before ? "rose" : "fell",
			quantity_text(difference->before, difference->dimension).at, after.at);
}

static void tell_machines(const struct samples runs[SIDES], struct why *why)
{
	SCOPED(notes) struct notes machines = { 0 };

	runs_warn_of_machines(&(struct run_groups){ runs, SIDES, side_names }, &machines);
	VECTOR_EACH(note, &machines)
		why_add(why, WHY_NOTE, "Also: %s.", *note);
}

void tell_differences(const struct samples runs[SIDES], const struct diff *diff,
		      const struct chosen_subjects *subjects, size_t told, struct why *why)
{
	SCOPED(free) struct readings rows = samples_list_rows(runs, SIDES);
	SCOPED(free) struct differences found = { 0 };

	VECTOR_EACH(row, &rows) {
		if (row->metric->declared && row->metric->declared->phrase &&
		    !is_told(row, subjects, told))
			compare_metric(runs, diff, row, &found);
	}
	VECTOR_EACH(subject, &diff->subjects) {
		if (text_equal(subject->kind.name, CALLS_SPLIT))
			compare_calls(subject, &found);
	}
	VECTOR_SORT(&found, by_kind_and_size);
	for (size_t i = 1; i < found.count; i++) {
		struct difference *next = &found.at[i], *last = next - 1;

		/*
		 * Spans nested in one request all have the same rate, so only one of them is
		 * listed.
		 */
		if (next->kind == last->kind)
			next->place = next->before == last->before && next->after == last->after
					      ? OF_ONE_KIND_MAX
					      : last->place + 1;
	}
	VECTOR_SORT(&found, most_telling_first);
	for (size_t i = 0; i < MIN(found.count, DIFFERENCES_MAX); i++) {
		if (found.at[i].place < OF_ONE_KIND_MAX)
			tell(&found.at[i], why);
	}
	tell_machines(runs, why);
}
