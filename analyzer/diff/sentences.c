#include "analyzer/diff/sentences.h"

#include <inttypes.h>
#include <stdio.h>

#include "analyzer/diff/part_words.h"
#include "analyzer/explain/stall.h"

#define LINES_MAX 6
/* With more subjects than this, the unchanged ones are counted and not described. */
#define CALM_TOLD_MAX 3
/* A part with less than this fraction of the change gets no advice. */
#define ADVISED_FRACTION 4

struct narration {
	const struct telling *telling;
	struct why *why;
	struct notes advice, causes; /* causes: those that earlier sentences named */
};

static void narration_scope_end(struct narration *narration)
{
	notes_clear(&narration->advice);
	notes_clear(&narration->causes);
}

static enum dimension dimension_of(const struct subject_change *subject)
{
	return subject->kind.is_per_second ? DIMENSION_LOAD : DIMENSION_TIME;
}

static struct short_text mean_text(const struct subject_change *subject, int64_t mean)
{
	return quantity_text(mean, dimension_of(subject));
}

static int64_t percent_of(const struct subject_change *subject, int64_t change)
{
	return share_of_change(subject, change, 100);
}

static void word_mean(const struct subject_change *subject, enum side side, struct text *text)
{
	struct short_text mean = mean_text(subject, subject->means[side]);

	word_pattern(subject->kind.title, subject->name, text);
	if (text_equal(subject->kind.name, CPU_TIME_SPLIT))
		text_printf(text, " uses %s of CPU time", mean.at);
	else if (subject->kind.is_per_second)
		text_printf(text, " is blocked or waits for a CPU for %s", mean.at);
	else
		text_printf(text, " takes %s", mean.at);
}

static void word_change(const struct subject_change *subject, bool is_against_rest,
			struct text *text)
{
	int64_t base = subject->means[SIDE_BASE];

	word_mean(subject, SIDE_NEW, text);
	if (is_against_rest)
		text_printf(text,
			    " in the %" PRId64 " chosen case%s, and %s in the %" PRId64 " other%s",
			    subject->counts[SIDE_NEW], plural(subject->counts[SIDE_NEW]),
			    mean_text(subject, base).at, subject->counts[SIDE_BASE],
			    plural(subject->counts[SIDE_BASE]));
	else if (!subject->counts[SIDE_BASE] && subject->clarity != CLARITY_NOISE)
		text_printf(text, ", and is new");
	else if (!is_worth_telling(subject, subject->change))
		text_printf(text, ", as before");
	else
		text_printf(text, ", %s from %s (%s)", subject->change > 0 ? "up" : "down",
			    mean_text(subject, base).at,
			    change_text(dimension_of(subject), base, subject->change, "+").at);
}

static bool goes_with(const struct subject_change *subject, const struct part_change *part)
{
	return part_stands_out(subject, part) &&
	       ORDER(part->change, 0) == ORDER(subject->change, 0);
}

static int largest_first(const void *left, const void *right)
{
	const struct part_change *a = left, *b = right;
	int order = ORDER(llabs(b->change), llabs(a->change)) ?: ORDER(b->change, a->change);

	return order ?: part_keys_compare(a->keys, b->keys);
}

/* Appends LEAD and "55% running; 40% ...", of the parts by KEYS that lie within WHOLE. */
static struct error *word_largest(const struct subject_change *subject,
				  const struct named_part *whole, key_mask keys, const char *lead,
				  struct text *text)
{
	SCOPED(free) struct part_changes parts = { 0 };
	size_t told = 0;

	TRY(subject_split(subject, keys | whole->keys, &parts));
	VECTOR_SORT(&parts, largest_first);
	VECTOR_EACH(part, &parts) {
		struct named_part named = { *part, keys | whole->keys };

		if (!goes_with(subject, part) || part_is_rest(part) || told == 2 ||
		    percent_of(subject, part->change) < 15 ||
		    !parts_agree(part->keys, whole->part.keys, whole->keys) ||
		    !part_tells_something(subject, part, keys))
			continue;
		TRY(refine_part(subject, &named));
		named.keys &= ~whole->keys | KEY_BIT(PART_CAUSE);
		text_printf(text, "%s%" PRId64 "%% ", told++ ? "; " : lead,
			    percent_of(subject, part->change));
		word_part(subject, &named, text);
	}
	return NULL;
}

static void advise(struct narration *narration, const struct subject_change *subject,
		   const struct named_part *named)
{
	const char *advice = part_advice(subject, named);

	if (advice && llabs(named->part.change) >= llabs(subject->change) / ADVISED_FRACTION)
		notes_add(&narration->advice, "%s", advice);
}

static void add_line(const struct narration *narration, const struct subject_change *subject,
		     int64_t change, enum series_kind kind, const char *words)
{
	struct why_part part = { .along = subject->is_real ? ORDER(subject->change, 0) * change : 0,
				 .kind = kind };

	snprintf(part.size.at, sizeof(part.size.at), "%s%.30s", change < 0 ? "-" : "+",
		 mean_text(subject, llabs(change)).at);
	if (subject->is_real)
		snprintf(part.share.at, sizeof(part.share.at), "%" PRId64 "%%",
			 percent_of(subject, change));
	why_add_part(narration->why, part, words);
}

/*
 * "Running" does not name the stalled thread. But several threads wait for one lock, so two lines
 * could read the same. Returns whether PART needs its thread's name to tell it from another.
 */
static bool differs_only_in_own_thread(const struct subject_change *subject,
				       const struct part_changes *parts,
				       const struct part_change *part, key_mask keys)
{
	bool has_twin = false;

	VECTOR_EACH(other, parts)
		has_twin |= other != part && part_stands_out(subject, other) &&
			    !part_is_rest(other) &&
			    parts_agree(other->keys, part->keys, keys & ~KEY_BIT(PART_CULPRIT));
	return has_twin && text_equal(part->keys[PART_CAUSE] ?: "", cause_names[CAUSE_RUNNING]);
}

/* PARTS are by KEYS, the largest first. */
static struct error *tell_parts(struct narration *narration, const struct subject_change *subject,
				const struct part_changes *parts, key_mask keys)
{
	int64_t rest = subject->change;
	size_t lines = 0;

	VECTOR_EACH(part, parts) {
		struct named_part named = { *part, keys };
		SCOPED(free) struct text words = { 0 };
		bool is_unknown =
			text_equal(part->keys[PART_CAUSE] ?: "", cause_names[CAUSE_UNKNOWN]);

		if (lines == LINES_MAX || !part_stands_out(subject, part) ||
		    llabs(part->change) < llabs(subject->change) / UNCHANGED_FRACTION)
			continue;
		TRY(refine_part(subject, &named));
		if (!named.part.keys[PART_WAITED_FOR] &&
		    differs_only_in_own_thread(subject, parts, part, keys))
			named.keys &= ~KEY_BIT(PART_WAITED_FOR);
		word_part(subject, &named, &words);
		add_line(narration, subject, part->change,
			 is_unknown ? SERIES_UNKNOWN : SERIES_NAMED, words.at);
		advise(narration, subject, &named);
		if (is_unknown && subject->is_real &&
		    percent_of(subject, part->change) < -100 / ADVISED_FRACTION)
			notes_add(
				&narration->advice,
				"One side shows more causes than the other, so some time has only changed its "
				"name: record both in the same way.");
		rest -= part->change;
		lines++;
	}
	if (lines && percent_of(subject, rest))
		add_line(narration, subject, rest, SERIES_OTHER, "smaller parts, and noise");
	return NULL;
}

/* The recording does not show what code ran, so say how often the task ran and for how long. */
static void word_runs(const struct subject_change *subject, struct text *text)
{
	int64_t rates[SIDES], lengths[SIDES];

	for (enum side side = 0; side < SIDES; side++) {
		rates[side] = metric_scale(subject->counts[side], NS_PER_S * ONE_PER_S,
					   subject->known[side]);
		lengths[side] = metric_scale(subject->amounts[side], 1, subject->counts[side]);
	}
	text_printf(text,
		    ": it gets a CPU at a rate of %s (before, %s), each time for %s (before, %s)",
		    quantity_text(rates[SIDE_NEW], DIMENSION_RATE).at,
		    quantity_text(rates[SIDE_BASE], DIMENSION_RATE).at,
		    duration_text(lengths[SIDE_NEW]).at, duration_text(lengths[SIDE_BASE]).at);
}

/* *IS_REPEAT is set if an earlier sentence has named the same cause. */
static struct error *word_why(struct narration *narration, const struct subject_change *subject,
			      key_mask keys, struct text *text, bool *is_repeat)
{
	SCOPED(free) struct text cause = { 0 };
	size_t before = text->count;
	const key_mask blame = KEY_BIT(PART_CAUSE) | KEY_BIT(PART_CULPRIT);
	struct named_part main;

	TRY(find_main_part(subject, keys, &main));
	if (!main.keys) {
		TRY(word_largest(subject, &main, keys & blame ?: keys,
				 ", for several reasons: ", text));
		if (text->count == before)
			text_printf(text, ", but no part of that stands out from the noise");
		return NULL;
	}
	TRY(refine_part(subject, &main));
	word_part(subject, &main, &cause);
	advise(narration, subject, &main);
	if (percent_of(subject, main.part.change) < 100)
		text_printf(text, ": %" PRId64 "%%", percent_of(subject, main.part.change));
	else
		text_printf(text, ": all");
	text_printf(text, " of the %s is spent %s",
		    narration->telling->is_against_rest ? "difference"
		    : subject->change > 0		? "rise"
							: "fall",
		    cause.at);
	VECTOR_EACH(earlier, &narration->causes)
		*is_repeat |= subject->is_async ? strstr(*earlier, cause.at) != NULL
						: text_equal(*earlier, cause.at);
	notes_add(&narration->causes, "%s", cause.at);
	if (!(keys & ~main.keys & blame))
		return NULL;
	before = text->count;
	TRY(word_largest(subject, &main,
			 main.keys & KEY_BIT(PART_CAUSE) ? KEY_BIT(PART_CULPRIT)
							 : KEY_BIT(PART_CAUSE),
			 " (", text));
	text_printf(text, "%s", text->count > before ? ")" : "");
	return NULL;
}

static struct error *tell_subject(struct narration *narration, const struct subject_change *subject)
{
	const struct telling *telling = narration->telling;
	key_mask keys = keys_for_kind(&subject->kind, telling->by);
	SCOPED(free) struct part_changes parts = { 0 };
	SCOPED(free) struct text text = { 0 };
	bool tells_something = false, is_repeat = false;

	if (!subject_is_on_both_sides(subject)) {
		word_mean(subject, subject->runs[SIDE_NEW] ? SIDE_NEW : SIDE_BASE, &text);
		why_add(narration->why, WHY_SENTENCE, "%s, and %s.", text.at,
			telling->is_against_rest  ? "all its cases were chosen"
			: subject->runs[SIDE_NEW] ? "the base runs have none to compare it with"
						  : "the new runs have none to compare it with");
		return NULL;
	}
	TRY(subject_split(subject, keys, &parts));
	VECTOR_SORT(&parts, largest_first);
	VECTOR_EACH(part, &parts)
		tells_something |= part_tells_something(subject, part, keys);
	word_change(subject, telling->is_against_rest, &text);
	if (subject->disturbed_run)
		notes_add(
			&narration->advice,
			"The figures for %s leave out '%s', where it is at %s: see 'ftally explain' on that run.",
			subject->name, subject->disturbed_run,
			mean_text(subject, subject->disturbed_mean).at);
	if (!is_worth_telling(subject, subject->change)) {
		if (subject->is_wanted && !subject->kind.is_per_second)
			notes_add(
				&narration->advice,
				"If only its slowest cases got worse, 'ftally explain TRACE --of %s --vs-rest' says why.",
				subject->kind.name);
	} else if (!subject->is_real) {
		text_printf(&text, ", which noise could explain");
	} else if (tells_something) {
		TRY(word_why(narration, subject, keys, &text, &is_repeat));
	} else if (text_equal(subject->kind.name, CPU_TIME_SPLIT) && subject->counts[SIDE_BASE] &&
		   subject->counts[SIDE_NEW]) {
		word_runs(subject, &text);
		advise(narration, subject, &(struct named_part){ { .change = subject->change } });
	}
	why_add(narration->why, WHY_SENTENCE, "%s.", text.at);
	return tells_something && !is_repeat ? tell_parts(narration, subject, &parts, keys) : NULL;
}

struct error *tell_subjects(const struct chosen_subjects *subjects, const struct telling *telling,
			    struct why *why, struct notes *notes)
{
	SCOPED(narration) struct narration narration = { telling, why };
	size_t told = 0, calm = 0, more = 0;
	bool is_untested = false;

	VECTOR_EACH(each, subjects) {
		const struct subject_change *subject = *each;

		if (subjects->count > CALM_TOLD_MAX && !subject->is_real && !subject->is_wanted &&
		    subject_is_on_both_sides(subject)) {
			calm++;
		} else if (told == telling->subjects_max) {
			more++;
		} else {
			TRY(tell_subject(&narration, subject));
			is_untested |= subject->clarity == CLARITY_UNTESTED && subject->is_real;
			told++;
		}
	}
	if (more)
		why_add(why, WHY_NOTE, "%zu more subject%s; %s.", more,
			more == 1 ? " is not shown" : "s are not shown", telling->how_to_see_all);
	if (calm)
		why_add(why, WHY_NOTE,
			"%s %zu%s subject%s changed by no more than 2%% or the noise.",
			told ? "The" : "All", calm, told ? " other" : "", plural(calm));
	if (is_untested && !telling->is_against_rest)
		why_add(why, WHY_NOTE, "With only one run on a side, any of this may be noise.");
	notes_add_all(notes, &narration.advice);
	return NULL;
}
