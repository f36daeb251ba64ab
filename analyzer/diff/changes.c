#include "analyzer/diff/changes.h"

#include "analyzer/timeline/timeline.h"

static void subject_clear(struct subject_change *subject)
{
	free(subject->terms.at);
	free(subject->parts.at);
}

void diff_scope_end(struct diff *diff)
{
	VECTOR_EACH(subject, &diff->subjects)
		subject_clear(subject);
	free(diff->subjects.at);
	free(diff->runs[SIDE_BASE].at);
	free(diff->runs[SIDE_NEW].at);
	names_scope_end(&diff->names);
}

/* The sum saturates, since a metrics file that was edited may hold any number. */
static void add_up(int64_t *sum, int64_t more)
{
	*sum = MIN(*sum + MIN(more, TIME_MAX), TIME_MAX);
}

static int64_t mean_of(const struct subject_change *subject, int64_t amount, int64_t divisor)
{
	return divisor ? metric_scale(amount, subject->kind.is_per_second ? NS_PER_S : 1, divisor)
		       : NO_VALUE;
}

static const char *keep(struct diff *diff, const char *text)
{
	return text ? names_intern(diff->names, text, strlen(text)) : NULL;
}

/* The subject's mean in RUN, or NO_VALUE. A task that is not in a run used no time in it. */
static int64_t mean_in(const struct subject_change *subject, const struct diff_run *run)
{
	const struct split *split = breakdown_find(run->causes, subject->kind.name);
	const struct split_subject *own = split_find(split, subject->name);

	if (!split || (!own && !subject->kind.is_per_second))
		return NO_VALUE;
	return mean_of(subject, own ? subject_amount(own) : 0,
		       subject->kind.is_per_second ? split->known : own->count);
}

static void add_run(struct diff *diff, struct subject_change *subject, enum side side,
		    const struct breakdown *run)
{
	const struct split *split = breakdown_find(run, subject->kind.name);
	const struct split_subject *own = split_find(split, subject->name);
	struct run_terms terms = { own && !subject->kind.is_per_second ? own->count : split->known,
				   own ? 0 : split->largest_left_out };
	int64_t amount = own ? subject_amount(own) : 0;

	for (size_t i = 0; own && i < own->parts.count; i++) {
		struct time_part part = { .owner = subject->terms.count,
					  .amount = own->parts.at[i].amount };

		for (enum part_key key = 0; key < PART_KEYS; key++)
			part.keys[key] = keep(diff, own->parts.at[i].keys[key]);
		if (diff->calls_differ_in_names)
			part.keys[PART_ACTIVITY] = NULL;
		*VECTOR_PUSH(&subject->parts) = part;
	}
	*VECTOR_PUSH(&subject->terms) = terms;
	subject->runs[side]++;
	subject->is_async |= own && own->is_async;
	add_up(&subject->counts[side], own ? own->count : 0);
	add_up(&subject->amounts[side], amount);
	add_up(&subject->divisors[side], terms.divisor);
	add_up(&subject->known[side], split->known);
}

/*
 * A metrics file leaves out its smallest subjects. Returns how much of the mean that could hide on
 * the side that looks lower, with MORE added to the hidden time.
 */
static int64_t hidden_mean(const struct subject_change *subject, int64_t change, int64_t more)
{
	enum side lower = change > 0 ? SIDE_BASE : SIDE_NEW;
	size_t first = lower == SIDE_BASE ? 0 : subject->runs[SIDE_BASE];

	for (size_t run = first; run < first + subject->runs[lower]; run++)
		add_up(&more, subject->terms.at[run].hidden);
	return mean_of(subject, more, subject->divisors[lower]);
}

/*
 * Looks for outliers: about a fifth of the runs of SIDE at most, with means over twice those of all
 * the others. Returns the highest mean of the others, or INT64_MAX if there is no outlier.
 */
static int64_t usual_limit(const struct diff *diff, const struct subject_change *subject,
			   enum side side)
{
	SCOPED(free) int64_t *means = xcalloc(diff->runs[side].count + 1, sizeof(*means));
	struct sorted sorted = { means };

	for (size_t i = 0; i < diff->runs[side].count; i++)
		means[i] = mean_in(subject, &diff->runs[side].at[i]);
	sorted_fill(means, diff->runs[side].count, &sorted);
	for (size_t few = (sorted.count + 1) / 5; few; few--) {
		int64_t usual = means[sorted.count - few - 1];

		if (usual && means[sorted.count - few] > 2 * usual)
			return usual;
	}
	return INT64_MAX;
}

/* Runs whose mean is above their side's limit are left out. */
static void subtract_runs(struct diff *diff, struct subject_change *subject,
			  const int64_t limits[SIDES])
{
	SCOPED(free) VECTOR(int64_t) means = { 0 };

	for (enum side side = 0; side < SIDES; side++) {
		VECTOR_EACH(run, &diff->runs[side]) {
			int64_t mean = mean_in(subject, run);

			if (mean > MAX(limits[side], subject->disturbed_mean)) {
				subject->disturbed_run = run->name;
				subject->disturbed_mean = mean;
			}
			if (mean == NO_VALUE || mean > limits[side])
				continue;
			add_run(diff, subject, side, run->causes);
			*VECTOR_PUSH(&means) = mean;
		}
		subject->means[side] =
			mean_of(subject, subject->amounts[side], subject->divisors[side]);
	}
	if (!subject_is_on_both_sides(subject))
		return;
	subject->change = subject->means[SIDE_NEW] - subject->means[SIDE_BASE];
	subject->clarity =
		2 * hidden_mean(subject, subject->change, 0) > llabs(subject->change)
			? CLARITY_NOISE
			: clarity_of_change(means.at, subject->runs, ORDER(subject->change, 0));
}

static void subtract_subject(struct diff *diff, struct subject_change *subject)
{
	struct subject_change steady = *subject;
	int64_t limits[SIDES] = { INT64_MAX, INT64_MAX };

	subtract_runs(diff, subject, limits);
	for (enum side side = 0; side < SIDES && diff->leaves_out_disturbed; side++)
		limits[side] = usual_limit(diff, subject, side);
	if (MIN(limits[SIDE_BASE], limits[SIDE_NEW]) == INT64_MAX)
		return;
	subtract_runs(diff, &steady, limits);
	if (steady.clarity >= CLARITY_LIKELY &&
	    2 * llabs(subject->change - steady.change) > llabs(steady.change)) {
		struct subject_change all = *subject;

		*subject = steady;
		steady = all;
	}
	subject_clear(&steady);
}

static int by_names(const void *left, const void *right)
{
	const struct subject_change *a = left, *b = right;

	return strcmp(a->kind.name, b->kind.name) ?: strcmp(a->name, b->name);
}

static void list_subjects(struct diff *diff, const struct breakdown *run, struct map *listed)
{
	VECTOR_EACH(split, &run->splits) {
		if (diff->calls_differ_in_names && text_equal(split->kind.name, CALLS_SPLIT))
			continue;
		VECTOR_EACH(own, &split->subjects) {
			const char *name = keep(diff, own->name) ?: "";
			bool *is_listed =
				map_insert(listed, MAP_KEY((uintptr_t)keep(diff, split->kind.name),
							   (uintptr_t)name));

			if (!*is_listed)
				*VECTOR_PUSH(&diff->subjects) =
					(struct subject_change){ split->kind, name };
			*is_listed = true;
		}
	}
}

/* Text, and a build without libseccomp, give each system call by its number. */
static bool mixes_numbers_and_names(const struct diff *diff)
{
	bool has_numbers = false, has_names = false;

	for (enum side side = 0; side < SIDES; side++) {
		VECTOR_EACH(run, &diff->runs[side]) {
			const struct split *calls = breakdown_find(run->causes, CALLS_SPLIT);
			bool is_named = false;

			if (!calls || !calls->subjects.count)
				continue;
			VECTOR_EACH(call, &calls->subjects)
				is_named |= !text_after(call->name, NUMBERED_CALL);
			has_names |= is_named;
			has_numbers |= !is_named;
		}
	}
	return has_numbers && has_names;
}

void diff_subtract(struct diff *diff)
{
	struct map listed;

	diff->names = names_create();
	diff->calls_differ_in_names = mixes_numbers_and_names(diff);
	map_init(&listed, 2, sizeof(bool));
	for (enum side side = 0; side < SIDES; side++) {
		VECTOR_EACH(run, &diff->runs[side])
			list_subjects(diff, run->causes, &listed);
	}
	map_deinit(&listed);
	VECTOR_SORT(&diff->subjects, by_names);
	VECTOR_EACH(subject, &diff->subjects)
		subtract_subject(diff, subject);
}

struct subject_change *diff_find(const struct diff *diff, const char *kind, const char *name)
{
	struct subject_change wanted = { { kind }, name };

	if (!diff->subjects.count)
		return NULL;
	return bsearch(&wanted, diff->subjects.at, diff->subjects.count, sizeof(wanted), by_names);
}

int64_t share_of_change(const struct subject_change *subject, int64_t change, int64_t whole)
{
	return ORDER(subject->change, 0) * metric_scale(change, whole, llabs(subject->change) ?: 1);
}

bool parts_agree(const char *const *a, const char *const *b, key_mask keys)
{
	for (enum part_key key = 0; key < PART_KEYS; key++) {
		if (keys & KEY_BIT(key) && a[key] != b[key])
			return false;
	}
	return true;
}

static key_mask rest_keys(const char *const *keys)
{
	key_mask mask = 0;

	for (enum part_key key = 0; key < PART_KEYS; key++)
		mask |= keys[key] && text_equal(keys[key], PART_REST) ? KEY_BIT(key) : 0;
	return mask;
}

bool part_is_rest(const struct part_change *part)
{
	return rest_keys(part->keys);
}

/* MEANS has the part's mean in each run. RESTS are the subject's "(other)" parts. */
static void judge_part(const struct subject_change *subject, const int64_t *means,
		       const struct time_parts *rests, struct part_change *part)
{
	enum clarity clarity = clarity_of_change(means, subject->runs, ORDER(part->change, 0));
	enum side lower = part->change > 0 ? SIDE_BASE : SIDE_NEW;
	bool is_rest = part_is_rest(part);
	int64_t in_rests = 0;

	VECTOR_EACH(rest, rests) {
		if (!is_rest && part_side(subject, rest) == lower &&
		    parts_agree(rest->keys, part->keys, ~rest_keys(rest->keys)))
			add_up(&in_rests, rest->amount);
	}
	part->is_doubtful = 2 * hidden_mean(subject, part->change, in_rests) > llabs(part->change);
	if (clarity == CLARITY_UNTESTED)
		part->verdict = VERDICT_UNTESTED;
	else if (!is_worth_telling(subject, part->change))
		part->verdict = VERDICT_UNCHANGED;
	/*
	 * Unchanged subjects have so many parts that some look changed by chance, so those need
	 * stronger evidence.
	 */
	else if (part->is_doubtful || clarity < (subject->is_real ? CLARITY_LIKELY : CLARITY_PLAIN))
		part->verdict = VERDICT_NOISE;
	else
		part->verdict = part->change > 0 ? VERDICT_HIGHER : VERDICT_LOWER;
}

static int largest_rise_first(const void *left, const void *right)
{
	const struct part_change *a = left, *b = right;
	int order = ORDER(b->change, a->change);

	for (enum side side = SIDES; side-- && !order;)
		order = ORDER(b->means[side], a->means[side]);
	return order ?: part_keys_compare(a->keys, b->keys);
}

struct error *subject_split(const struct subject_change *subject, key_mask keys,
			    struct part_changes *ret)
{
	SCOPED(part_sums) struct part_sums *summing = part_sums_create(keys);
	SCOPED(free) struct time_parts sums = { 0 }, rests = { 0 };
	SCOPED(free) int64_t *means = xcalloc(subject->terms.count + 1, sizeof(*means));
	int64_t so_far[SIDES] = { 0 };

	VECTOR_EACH(part, &subject->parts)
		part_sums_add(summing, part);
	TRY(part_sums_finish(summing, &sums));
	VECTOR_EACH(sum, &sums) {
		if (rest_keys(sum->keys))
			*VECTOR_PUSH(&rests) = *sum;
	}
	for (size_t next = 0; sums.at && next < sums.count;) {
		struct part_change part = { .verdict = VERDICT_UNTESTED };
		int64_t before[SIDES] = { so_far[SIDE_BASE], so_far[SIDE_NEW] };

		memcpy(part.keys, sums.at[next].keys, sizeof(part.keys));
		memset(means, 0, subject->terms.count * sizeof(*means));
		for (; next < sums.count && parts_agree(sums.at[next].keys, part.keys, keys);
		     next++) {
			const struct time_part *sum = &sums.at[next];

			means[sum->owner] = mean_of(subject, sum->amount,
						    subject->terms.at[sum->owner].divisor);
			add_up(&so_far[part_side(subject, sum)], sum->amount);
		}
		/* Rounding the running sum makes the parts add up exactly. */
		for (enum side side = 0; side < SIDES; side++)
			part.means[side] =
				!subject->runs[side]
					? NO_VALUE
					: mean_of(subject, so_far[side], subject->divisors[side]) -
						  mean_of(subject, before[side],
							  subject->divisors[side]);
		if (subject_is_on_both_sides(subject)) {
			part.change = part.means[SIDE_NEW] - part.means[SIDE_BASE];
			judge_part(subject, means, &rests, &part);
		}
		*VECTOR_PUSH(ret) = part;
	}
	VECTOR_SORT(ret, largest_rise_first);
	return NULL;
}
