#include "analyzer/diff/main_part.h"

#define MOST_PERCENT 70
#define NEARLY_ALL_PERCENT 95

key_mask keys_for_kind(const struct split_kind *kind, key_mask by)
{
	if (by)
		return by;
	if (text_equal(kind->name, CPU_TIME_SPLIT))
		return KEY_BIT(PART_SPAN) | KEY_BIT(PART_ACTIVITY) | KEY_BIT(PART_SYMBOL);
	return KEY_BIT(PART_SPAN) | KEY_BIT(PART_CAUSE) | KEY_BIT(PART_CULPRIT);
}

bool part_stands_out(const struct subject_change *subject, const struct part_change *part)
{
	if (part->verdict == VERDICT_UNTESTED)
		return is_worth_telling(subject, part->change) && !part->is_doubtful;
	return part->verdict == VERDICT_HIGHER || part->verdict == VERDICT_LOWER;
}

static bool has_nested_span(const struct subject_change *subject)
{
	VECTOR_EACH(part, &subject->parts) {
		if (part->keys[PART_SPAN] && part->keys[PART_SPAN] != subject->name &&
		    !part->keys[PART_WAITED_FOR] && !text_equal(part->keys[PART_SPAN], PART_REST))
			return true;
	}
	return false;
}

bool part_tells_something(const struct subject_change *subject, const struct part_change *part,
			  key_mask keys)
{
	for (enum part_key key = 0; key < PART_KEYS; key++) {
		if (keys & KEY_BIT(key) && part->keys[key] &&
		    (part->keys[key] != subject->name || key != PART_SPAN ||
		     has_nested_span(subject)))
			return true;
	}
	return false;
}

static bool has_share(int64_t part, int64_t whole, int percent)
{
	return ORDER(part, 0) == ORDER(whole, 0) && llabs(part) * 100 >= llabs(whole) * percent;
}

/*
 * Returns the part that has PERCENT of the change WHOLE, or NULL. Only PARTS that equal LIKE in the
 * keys SHARED count. No part is returned if others moved far the other way, because the same time
 * then only has a new label: a thread was renamed, or one side was recorded with more events.
 */
static const struct part_change *dominant(const struct part_changes *parts, const char *const *like,
					  key_mask shared, int64_t whole, int percent)
{
	const struct part_change *largest = NULL;
	int64_t against = 0;
	int sign = ORDER(whole, 0);

	VECTOR_EACH(part, parts) {
		if (!parts_agree(part->keys, like, shared))
			continue;
		if (!largest || sign * part->change > sign * largest->change)
			largest = part;
		if (part->verdict != VERDICT_NOISE && part->verdict != VERDICT_UNCHANGED)
			against += MAX(-sign * part->change, 0);
	}
	return largest && has_share(largest->change, whole, percent) &&
			       2 * against <= llabs(whole) && !part_is_rest(largest) &&
			       !largest->is_doubtful
		       ? largest
		       : NULL;
}

/* "By hog" says little without "preempted", so a culprit with no cause is tried last. */
static bool lacks_cause(key_mask choice, key_mask keys)
{
	return choice & KEY_BIT(PART_CULPRIT) && keys & ~choice & KEY_BIT(PART_CAUSE);
}

/*
 * Splits the change by each subset of SIZE of the KEYS, and keeps in BEST the largest part that has
 * PERCENT of it. A SIZE of 0 stands for the culprit alone.
 */
static struct error *try_choices(const struct subject_change *subject, key_mask keys, int size,
				 int percent, struct named_part *best)
{
	for (key_mask choice = keys; choice; choice = (choice - 1) & keys) {
		SCOPED(free) struct part_changes parts = { 0 };

		if (size ? __builtin_popcount(choice) != size || lacks_cause(choice, keys)
			 : choice != KEY_BIT(PART_CULPRIT))
			continue;
		/*
		 * A part with only half of the change has to name one culprit to count as the
		 * cause.
		 */
		if (percent < MOST_PERCENT && keys & ~choice & KEY_BIT(PART_CULPRIT))
			continue;
		TRY(subject_split(subject, choice, &parts));

		const struct part_change *most =
			dominant(&parts, NULL, 0, subject->change, percent);

		if (most && part_stands_out(subject, most) &&
		    part_tells_something(subject, most, choice) &&
		    llabs(most->change) > llabs(best->part.change))
			*best = (struct named_part){ *most, choice };
	}
	return NULL;
}

struct error *find_main_part(const struct subject_change *subject, key_mask keys,
			     struct named_part *ret)
{
	*ret = (struct named_part){ 0 };
	for (int size = __builtin_popcount(keys); size > 0 && !ret->keys; size--)
		TRY(try_choices(subject, keys, size, MOST_PERCENT, ret));
	for (int size = __builtin_popcount(keys); size > 0 && !ret->keys; size--)
		TRY(try_choices(subject, keys, size, 50, ret));
	return ret->keys ? NULL : try_choices(subject, keys, 0, MOST_PERCENT, ret);
}

struct error *refine_part(const struct subject_change *subject, struct named_part *named)
{
	int64_t whole = named->part.change;

	for (enum part_key key = PART_CULPRIT; key <= PART_SYMBOL; key++) {
		SCOPED(free) struct part_changes parts = { 0 };

		if (named->keys & KEY_BIT(key) ||
		    (key <= PART_DETAIL && !(named->keys & KEY_BIT(PART_CAUSE))))
			continue;
		TRY(subject_split(subject, named->keys | KEY_BIT(key), &parts));

		const struct part_change *most =
			dominant(&parts, named->part.keys, named->keys, whole, MOST_PERCENT);

		if (!most)
			continue;
		named->keys |= KEY_BIT(key);
		named->part.keys[key] = most->keys[key];
		if (!has_share(most->change, whole, NEARLY_ALL_PERCENT))
			named->mostly |= KEY_BIT(key);
	}
	return NULL;
}
