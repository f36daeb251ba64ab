#include "analyzer/diff/subjects.h"

#include "analyzer/diff/main_part.h"

/* Only this many spans are folded into their parents, as each search goes through all spans. */
#define FOLDED_MAX 256

const char *split_of_metric(const struct gate_metric *metric)
{
	const struct metric *declared = metric->declared;
	struct split_kind kind;

	/* A part of a table, such as the holds of locks, is not its stalls. */
	if (!declared || declared->part ||
	    !split_kind_find(declared->split ?: metric->part->analysis->name, &kind))
		return NULL;
	return kind.name;
}

static bool is_ignored(const struct subject_change *subject, const struct policy *policy)
{
	VECTOR_EACH(metric, &policy->catalogue->metrics) {
		if (metric->traits & METRIC_GATED &&
		    text_equal(split_of_metric(metric) ?: "", subject->kind.name) &&
		    policy_ignores(policy, metric, subject->name))
			return true;
	}
	return false;
}

/* The time that its change costs in each second of the new runs. */
static int64_t cost_of(const struct subject_change *subject)
{
	if (subject->kind.is_per_second || !subject->change)
		return subject->change;
	return metric_scale(metric_scale(subject->change, subject->counts[SIDE_NEW], 1), NS_PER_S,
			    subject->known[SIDE_NEW]);
}

static bool rose_by_much(const struct subject_change *subject)
{
	return subject->kind.table && subject_is_on_both_sides(subject) &&
	       rise_matters(subject->means[SIDE_BASE], subject->means[SIDE_NEW], 0) &&
	       cost_of(subject) > (subject->kind.is_per_second ? 10 : 1) * ONE_MS_PER_S;
}

/*
 * Sets `is_real` if its rise is clearly more than noise. Noise may hide a rise of the mean and
 * still leave it clear in one large part, such as preemption by a new task.
 */
static struct error *look_for_plain_rise(struct subject_change *subject)
{
	static const key_mask choices[] = { KEY_BIT(PART_CAUSE) | KEY_BIT(PART_CULPRIT),
					    KEY_BIT(PART_SPAN) | KEY_BIT(PART_CAUSE) };

	subject->is_real |= subject->clarity == CLARITY_PLAIN;
	for (size_t i = 0; i < COUNT_OF(choices) && !subject->is_real &&
			   subject->clarity != CLARITY_UNTESTED && !subject->kind.is_per_second;
	     i++) {
		SCOPED(free) struct part_changes parts = { 0 };

		TRY(subject_split(subject, choices[i], &parts));
		VECTOR_EACH(part, &parts)
			subject->is_real |= part->verdict == VERDICT_HIGHER &&
					    part->change >= subject->change / 4;
	}
	return NULL;
}

static bool is_thread_span(const struct subject_change *subject)
{
	return subject->kind.table && subject->kind.table->stall &&
	       subject->kind.table->stall->is_span && !subject->is_async &&
	       subject_is_on_both_sides(subject);
}

/*
 * Whether the span INNER is nested in OUTER. A breakdown keeps no nesting, but each part names its
 * innermost span. So it is nested if OUTER has 3/4 of INNER's time under the same names.
 */
static bool encloses(const struct subject_change *outer, const struct subject_change *inner)
{
	int64_t shared = 0;
	struct map left;

	if (outer->amounts[SIDE_NEW] < inner->amounts[SIDE_NEW] ||
	    (outer->amounts[SIDE_NEW] == inner->amounts[SIDE_NEW] && outer >= inner))
		return false;
	map_init(&left, 1, sizeof(int64_t));
	VECTOR_EACH(part, &inner->parts) {
		int64_t *time = map_insert(&left, MAP_KEY((uintptr_t)part->keys[PART_SPAN]));

		*time = MIN(*time + (part_side(inner, part) == SIDE_NEW ? part->amount : 0),
			    TIME_MAX);
	}
	VECTOR_EACH(part, &outer->parts) {
		int64_t *time = map_find(&left, MAP_KEY((uintptr_t)part->keys[PART_SPAN]));

		if (time && part->keys[PART_SPAN] &&
		    !text_equal(part->keys[PART_SPAN], PART_REST) &&
		    part_side(outer, part) == SIDE_NEW) {
			shared = MIN(shared + MIN(*time, part->amount), TIME_MAX);
			*time -= MIN(*time, part->amount);
		}
	}
	map_deinit(&left);
	return shared >= inner->amounts[SIDE_NEW] / 4 * 3;
}

/* The outermost span around INNER that is chosen, or whose change is mostly that of INNER. */
static struct subject_change *parent_of(const struct diff *diff, const struct subject_change *inner)
{
	struct subject_change *parent = NULL;

	VECTOR_EACH(outer, &diff->subjects) {
		bool follows_inner = outer->clarity != CLARITY_NOISE &&
				     llabs(cost_of(inner)) / 7 >= llabs(cost_of(outer)) / 10;

		if (is_thread_span(outer) && is_worth_telling(outer, outer->change) &&
		    ORDER(outer->change, 0) == ORDER(inner->change, 0) &&
		    (outer->is_real || follows_inner) &&
		    (!parent || outer->amounts[SIDE_NEW] >= parent->amounts[SIDE_NEW]) &&
		    encloses(outer, inner))
			parent = outer;
	}
	return parent;
}

static int most_telling_first(const void *left, const void *right)
{
	const struct subject_change *a = *(struct subject_change *const *)left,
				    *b = *(struct subject_change *const *)right;

	return ORDER(b->is_real, a->is_real)	 ?:
	       ORDER(b->is_wanted, a->is_wanted) ?:
	       ORDER(b->change > 0, a->change > 0) ?:
	       ORDER(a->kind.rank, b->kind.rank) ?:
	       ORDER(a->is_async, b->is_async)	 ?: ORDER(llabs(cost_of(b)), llabs(cost_of(a))) ?: ORDER(a, b);
}

static struct chosen_subjects chosen_in_order(const struct diff *diff, const bool *is_chosen)
{
	struct chosen_subjects chosen = { 0 };

	VECTOR_EACH(subject, &diff->subjects) {
		if (is_chosen[subject - diff->subjects.at])
			*VECTOR_PUSH(&chosen) = subject;
	}
	VECTOR_SORT(&chosen, most_telling_first);
	return chosen;
}

static void fold_spans(const struct diff *diff, bool *is_chosen)
{
	SCOPED(free) struct chosen_subjects chosen = chosen_in_order(diff, is_chosen);

	for (size_t i = 0; i < MIN(chosen.count, FOLDED_MAX); i++) {
		const struct subject_change *inner = chosen.at[i];
		struct subject_change *parent =
			is_thread_span(inner) ? parent_of(diff, inner) : NULL;

		if (!parent)
			continue;
		parent->is_real = is_chosen[parent - diff->subjects.at] = true;
		parent->is_wanted |= inner->is_wanted;
		is_chosen[inner - diff->subjects.at] = false;
	}
}

/* A task's CPU time needs no sentence of its own if that is what made SUBJECT slower. */
static struct error *drop_culprits(const struct diff *diff, struct subject_change *subject,
				   bool *is_chosen)
{
	SCOPED(free) struct part_changes parts = { 0 };

	TRY(subject_split(subject, KEY_BIT(PART_CULPRIT), &parts));
	VECTOR_EACH(part, &parts) {
		const struct subject_change *task =
			diff_find(diff, CPU_TIME_SPLIT, part->keys[PART_CULPRIT] ?: "");

		if (!task || !part_stands_out(subject, part) ||
		    llabs(part->change) < llabs(subject->change) / 5 ||
		    ORDER(part->change, 0) != ORDER(task->change, 0))
			continue;
		subject->is_wanted |= task->is_wanted;
		is_chosen[task - diff->subjects.at] = false;
	}
	return NULL;
}

struct error *subjects_that_got_worse(struct diff *diff, const struct policy *policy,
				      struct chosen_subjects *ret)
{
	SCOPED(free) bool *is_chosen = xcalloc(diff->subjects.count + 1, sizeof(bool));

	VECTOR_EACH(subject, &diff->subjects) {
		if (rose_by_much(subject) && !is_ignored(subject, policy))
			TRY(look_for_plain_rise(subject));
		is_chosen[subject - diff->subjects.at] = subject->is_real || subject->is_wanted;
	}
	fold_spans(diff, is_chosen);
	VECTOR_EACH(subject, &diff->subjects) {
		if (is_chosen[subject - diff->subjects.at] && subject->is_real &&
		    subject->kind.rank <= LAST_RANK_OF_WORK)
			TRY(drop_culprits(diff, subject, is_chosen));
	}
	*ret = chosen_in_order(diff, is_chosen);
	return NULL;
}

struct error *subjects_of_kind(struct diff *diff, const char *kind, struct chosen_subjects *ret)
{
	SCOPED(free) bool *is_chosen = xcalloc(diff->subjects.count + 1, sizeof(bool));
	size_t count = 0;

	VECTOR_EACH(subject, &diff->subjects)
		count += is_chosen[subject - diff->subjects.at] =
			text_equal(subject->kind.name, kind);
	VECTOR_EACH(subject, &diff->subjects) {
		/*
		 * With several subjects, some look changed by chance, so each needs stronger
		 * evidence.
		 */
		subject->is_real |=
			is_worth_telling(subject, subject->change) &&
			(subject->clarity == CLARITY_UNTESTED ||
			 subject->clarity >= (count > 1 ? CLARITY_PLAIN : CLARITY_LIKELY));
		subject->is_wanted = false;
		if (is_chosen[subject - diff->subjects.at] && rose_by_much(subject))
			TRY(look_for_plain_rise(subject));
	}
	*ret = chosen_in_order(diff, is_chosen);
	return NULL;
}
