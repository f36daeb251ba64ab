/*
 * How stretches, points, samples and gaps get into a tally. Nearly everything falls into the cell
 * that its group used last, and then needs no clipping and no splitting. That case is inline.
 *
 * KEYS has all of the analysis's keys, and MEASURE is one that the query wants.
 */
#ifndef ANALYZER_TALLY_INTAKE_H
#define ANALYZER_TALLY_INTAKE_H

#include "analyzer/tally/tally.h"

#define WHOLE_STRETCH(start, end) \
	(&(struct stretch){ (start), (end), (end) - (start), ADDS_TIME | ENDS_HERE })

/* These take every case. */
void tally_any_stretch(struct tally *tally, unsigned int measure, const key_value *keys,
		       const struct stretch *stretch);
void tally_any_point(struct tally *tally, unsigned int measure, const key_value *keys, int64_t time,
		     int64_t amount);
void tally_any_sample(struct tally *tally, unsigned int measure, const key_value *keys,
		      int64_t time, struct int128 sample);

/* Gaps come in the order of their starts. */
void tally_gap(struct tally *tally, int64_t start, int64_t end);
/* Puts time into the column of lost time, and does nothing else that a gap does. */
void tally_add_lost_time(struct tally *tally, int64_t start, int64_t end);

/* For a stretch that the filter keeps. GROUP is that of KEYS, or NULL if it is yet to be found. */
void tally_split_stretch(struct tally *tally, unsigned int measure, const key_value *keys,
			 struct group *group, const struct stretch *stretch);

ALWAYS_INLINE struct group *group_with_keys(const struct tally *tally, const key_value *keys,
					    size_t count)
{
	key_value shown[KEYS_MAX];

#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		shown[i] = keys[tally->keys[i]];
	return map_find(&tally->groups, shown, count);
}

struct group *tally_group_of_many_keys(const struct tally *tally, const key_value *keys);

/* NULL if there is no such group yet. */
ALWAYS_INLINE struct group *tally_known_group(const struct tally *tally, const key_value *keys)
{
	return tally->groups.key_words == 1 ? group_with_keys(tally, keys, 1)
					    : tally_group_of_many_keys(tally, keys);
}

static inline bool open_cell_covers(const struct group *group, int64_t start, int64_t end)
{
	return start >= group->open_start && end < group->open_end;
}

ALWAYS_INLINE bool tally_keeps(struct tally *tally, unsigned int measure, const key_value *keys)
{
	return !tally->filter.keys.count ||
	       filter_keeps(&tally->filter, keys,
			    tally->query->analysis->measures[measure].unexplained_keys ?: ALL_KEYS);
}

/* A whole stretch. */
ALWAYS_INLINE void tally_stretch(struct tally *tally, unsigned int measure, const key_value *keys,
				 int64_t start, int64_t end)
{
	if (!tally->is_plain) {
		if (end - start >= tally->least_length)
			tally_any_stretch(tally, measure, keys, WHOLE_STRETCH(start, end));
		return;
	}
	if (!tally_keeps(tally, measure, keys))
		return;

	struct group *group = tally_known_group(tally, keys);

	if (!group || !open_cell_covers(group, start, end)) {
		tally_split_stretch(tally, measure, keys, group, WHOLE_STRETCH(start, end));
		return;
	}

	const struct slots slots = tally->layout.slots[measure];
	int64_t *cell = group->open;

	if (slots.sum)
		cell_add(&cell[slots.sum], end - start);
	if (slots.count)
		cell_count(cell, &slots, end - start);
	tally->log.additions++;
}

/* The cell for a point or a sample at TIME, if that is open and no filter has a say; or NULL. */
ALWAYS_INLINE int64_t *tally_open_cell(const struct tally *tally, const key_value *keys,
				       int64_t time)
{
	if (!tally->is_plain || tally->filter.keys.count)
		return NULL;

	const struct group *group = tally_known_group(tally, keys);

	return group && open_cell_covers(group, time, time) ? group->open : NULL;
}

ALWAYS_INLINE void tally_point(struct tally *tally, unsigned int measure, const key_value *keys,
			       int64_t time, int64_t amount)
{
	int64_t *cell = tally_open_cell(tally, keys, time);

	if (cell)
		cell_add_point(cell, &tally->layout.slots[measure], amount);
	else
		tally_any_point(tally, measure, keys, time, amount);
}

ALWAYS_INLINE void tally_sample(struct tally *tally, unsigned int measure, const key_value *keys,
				int64_t time, struct int128 sample)
{
	int64_t *cell = tally_open_cell(tally, keys, time);

	tally->log.additions++;
	if (cell && tally->layout.slots[measure].samples)
		cell_sample(cell, &tally->layout, measure, sample);
	else
		tally_any_sample(tally, measure, keys, time, sample);
}

#endif
