#include "analyzer/tally/intake.h"

/* A stretch that covers more whole buckets than this gets no cells in them. */
#define SPLIT_BUCKETS_MAX 4

static void refuse_rows(struct tally *tally)
{
	if (tally->query->is_dispensable) {
		tally->is_abandoned = true;
		return;
	}
	tally->is_too_large = true;
	*tally->failure = error_new(
		"the %s table passes the limit of %d million rows; use fewer keys, or " WHAT_TO_CHANGE,
		tally->query->analysis->name, CELLS_MAX / 1000000);
}

/* Notes that GROUP has a cell in each bucket from FIRST to LAST. False if that passes a limit. */
static inline bool count_cells(struct tally *tally, struct group *group, int64_t first,
			       int64_t last)
{
	int64_t span = last + 1 - first;

	if (span - 1 > BUCKETS_MAX)
		tally_check_buckets(tally, 0, (last - first) * tally->interval);
	if (*tally->failure || (tally->is_abandoned && group != &tally->lost))
		return false;
	if (!group->cell_count) {
		group->first = first;
		group->last = first - 1;
	}

	/* Any bucket between the group's first and its last may have been counted already. */
	int64_t overlap = MAX(MIN(last, group->last) + 1 - MAX(first, group->first), 0);
	int64_t added = span - MIN(overlap, (int64_t)group->cell_count);

	group->first = MIN(group->first, first);
	group->last = MAX(group->last, last);
	group->cell_count += added;
	tally->cell_count += added;
	if (tally->cell_count > CELLS_MAX)
		refuse_rows(tally);
	return !*tally->failure;
}

/* The log's cells go when it spills, so no group may keep one open. */
static void spill(struct tally *tally)
{
	MAP_EACH(struct group, group, &tally->groups)
		group->open_start = group->open_end = 0;
	tally->lost.open_start = tally->lost.open_end = 0;
	/* Room for more cells than there are groups keeps the loop above cheap for each cell. */
	cell_log_spill(&tally->log, 2 * tally->groups.count);
}

static inline int64_t *open_cell(struct tally *tally, struct group *group, int64_t bucket)
{
	bool is_new = bucket > group->newest;

	group->newest = MAX(group->newest, bucket);
	if (cell_log_is_full(&tally->log))
		spill(tally);
	group->open = cell_log_cell(&tally->log, group->number, bucket, is_new);
	group->open_start = tally->window.start;
	group->open_end = tally->window.end;
	if (tally->interval) {
		group->open_start = MAX(group->open_start, tally_bucket_start(tally, bucket));
		group->open_end = MIN(group->open_end, tally_bucket_start(tally, bucket + 1));
	}
	return group->open;
}

/* NULL once the pass has failed. */
static inline int64_t *cell_at(struct tally *tally, struct group *group, int64_t time)
{
	if (time >= group->open_start && time < group->open_end)
		return group->open;

	int64_t bucket = tally_bucket(tally, time);

	return count_cells(tally, group, bucket, bucket) ? open_cell(tally, group, bucket) : NULL;
}

static inline const struct slots *slots_of(const struct tally *tally, const struct group *group,
					   unsigned int measure)
{
	static const struct slots lost = { .sum = LOST_SLOT };

	return group == &tally->lost ? &lost : &tally->layout.slots[measure];
}

static void split_across(struct tally *tally, struct group *group, unsigned int measure,
			 int64_t start, int64_t end, struct int128 level)
{
	const struct slots *slots = slots_of(tally, group, measure);
	int64_t bucket = tally_bucket(tally, start), interval = tally->interval;
	int64_t last = end - tally_bucket_start(tally, bucket) <= interval
			       ? bucket
			       : tally_bucket(tally, end - 1);

	if (!count_cells(tally, group, bucket, last))
		return;
	while (bucket < last) {
		int64_t *cell = open_cell(tally, group, bucket++);

		cell_add_time(cell, slots, level, tally_bucket_start(tally, bucket) - start);
		if (last - bucket > SPLIT_BUCKETS_MAX) {
			if (cell_log_is_full(&tally->log))
				spill(tally);
			cell_log_cover(&tally->log, (struct cover){ group->number, measure, level },
				       bucket, last - 1, interval);
			bucket = last;
		}
		start = tally_bucket_start(tally, bucket);
	}
	cell_add_time(open_cell(tally, group, last), slots, level, end - start);
}

/* START is before END, and both lie in the window. */
static inline void split(struct tally *tally, struct group *group, unsigned int measure,
			 int64_t start, int64_t end, struct int128 level)
{
	if (start >= group->open_start && end <= group->open_end)
		cell_add_time(group->open, slots_of(tally, group, measure), level, end - start);
	else
		split_across(tally, group, measure, start, end, level);
}

static bool shows_a_field(const struct query *query)
{
	for (size_t i = 0; i < query->key_count; i++) {
		if (shown_key(query, i)->type == KEY_FIELD)
			return true;
	}
	return false;
}

static void refuse_groups(struct tally *tally)
{
	const struct query *query = tally->query;
	SCOPED(free) struct text keys = { 0 };

	for (size_t i = 0; i < query->key_count; i++)
		text_printf(&keys, "%s%s", i ? "," : "", shown_key(query, i)->name);
	*tally->failure = error_new(
		"--by %s passes the limit of %d different values; group them with .log2 or "
		".buckets=N, or keep fewer with --where",
		keys.at, FIELD_GROUPS_MAX);
}

static struct group *add_group(struct tally *tally, const key_value *keys)
{
	const struct query *query = tally->query;
	key_value shown[KEYS_MAX];

	keys_pick(query, keys, shown);
	if (tally->groups.count >= FIELD_GROUPS_MAX && shows_a_field(query) && !*tally->failure)
		refuse_groups(tally);

	struct group *group = map_insert(&tally->groups, shown, query->key_count);

	group->number = tally->groups.count;
	return group;
}

ALWAYS_INLINE struct group *group_with_keys(const struct tally *tally, const key_value *keys,
					    size_t count)
{
	key_value shown[KEYS_MAX];

#pragma GCC unroll 8
	for (size_t i = 0; i < count; i++)
		shown[i] = keys[tally->keys[i]];
	return map_find(&tally->groups, shown, count);
}

/* NULL if there is no such group yet. With the number of keys known, the map's loops unroll. */
static struct group *known_group(const struct tally *tally, const key_value *keys)
{
	switch (tally->groups.key_words) {
	case 1:
		return group_with_keys(tally, keys, 1);
	case 2:
		return group_with_keys(tally, keys, 2);
	case 3:
		return group_with_keys(tally, keys, 3);
	case 5:
		return group_with_keys(tally, keys, 5);
	case 8:
		return group_with_keys(tally, keys, 8);
	default:
		return group_with_keys(tally, keys, tally->groups.key_words);
	}
}

static inline struct group *group_of(struct tally *tally, const key_value *keys)
{
	return known_group(tally, keys) ?: add_group(tally, keys);
}

static void count_in_histogram(struct tally *tally, const key_value *keys, struct int128 size)
{
	int64_t bin = bin_of_value(size, tally->query->bin_width);
	struct group *group = group_of(tally, keys);
	int64_t *count = map_insert(&tally->bins, MAP_KEY(group->number, (uint64_t)bin));

	if (!(*count)++)
		group->cell_count++;
	if (tally->bins.count > CELLS_MAX && !*tally->failure)
		refuse_rows(tally);
	if ((bin == BIN_TOO_FAR || group->cell_count > BINS_MAX) && !*tally->failure)
		*tally->failure = error_new(
			"the histogram passes the limit of %d bins; use a wider --bin", BINS_MAX);
}

static inline bool in_window(const struct tally *tally, int64_t time)
{
	return time >= tally->window.start && time <= tally->window.end;
}

/* A stretch that the window's end cuts is unfinished, as far as the window goes. */
static const struct stretch *within_window(const struct tally *tally, const struct stretch *stretch,
					   struct stretch *room)
{
	int64_t end = tally->window.end;

	if (stretch->end <= end || !tally->query->takes_unfinished || stretch->start >= end ||
	    stretch->whole_length != stretch->end - stretch->start ||
	    !(stretch->roles & (ENDS_HERE | RAISES_MAX)))
		return stretch;
	*room = (struct stretch){ stretch->start, end, end - stretch->start,
				  (stretch->roles & ADDS_TIME) | IS_UNFINISHED };
	return room;
}

/* The roles of STRETCH, but for ADDS_TIME, that SLOTS have room for. */
static unsigned int counting_roles(const struct stretch *stretch, const struct slots *slots,
				   const struct slots *unfinished)
{
	if (stretch->roles & ENDS_HERE)
		return slots->count ? ENDS_HERE : 0;
	return stretch->roles &
	       ((slots->max ? RAISES_MAX : 0) | (unfinished->count ? IS_UNFINISHED : 0));
}

/* GROUP is that of KEYS, or NULL if there is none yet. Returns the same for afterwards. */
static struct group *split_stretch(struct tally *tally, unsigned int measure, const key_value *keys,
				   struct group *group, const struct stretch *stretch)
{
	const struct slots *slots = &tally->layout.slots[measure];
	const struct slots *unfinished = &tally->layout.unfinished[measure];
	struct stretch cut;

	stretch = within_window(tally, stretch, &cut);

	int64_t start = MAX(stretch->start, tally->window.start),
		end = MIN(stretch->end, tally->window.end);
	bool adds = stretch->roles & ADDS_TIME && slots->sum && start < end;
	unsigned int roles =
		in_window(tally, stretch->end) ? counting_roles(stretch, slots, unfinished) : 0;

	if ((!adds && !roles) || tally->is_abandoned)
		return group;
	if (!group)
		group = add_group(tally, keys);
	if (adds)
		split(tally, group, measure, start, end, stretch->level);

	int64_t *cell = roles ? cell_at(tally, group, end) : NULL;

	tally->log.additions++;
	if (!cell)
		return group;
	if (roles & ENDS_HERE)
		cell_count(cell, slots, stretch->whole_length);
	if (roles & RAISES_MAX)
		cell[slots->max] = MAX(cell[slots->max], stretch->whole_length);
	if (roles & IS_UNFINISHED)
		cell_count(cell, unfinished, stretch->whole_length);
	return group;
}

static void offer_to_worst(struct tally *tally, const key_value *keys,
			   const struct stretch *stretch)
{
	struct worst *worst = &tally->worst;
	int64_t seen_until = stretch->roles & IS_UNFINISHED ? stretch->end : 0;

	if (tally->query->subject_columns &&
	    outliers_offer(&tally->outliers, tally->query, keys, stretch->start,
			   stretch->whole_length, seen_until))
		return;
	worst_offer(worst, tally->query, keys, stretch->start, int128_of(stretch->whole_length),
		    seen_until);
	if (!tally->query->subject_columns && worst->count == tally->query->worst &&
	    filter_has_matched(&tally->filter))
		tally->least_length = (int64_t)worst->at[0].size.low;
}

/* Unless it asks for all unfinished stretches, a list has those that the table's maximum has. */
static unsigned int listed_roles(const struct query *query)
{
	return ENDS_HERE | (query->takes_unfinished ? IS_UNFINISHED : RAISES_MAX);
}

static void add_to_list(struct tally *tally, const key_value *keys, const struct stretch *stretch)
{
	const struct query *query = tally->query;
	int64_t start = MAX(stretch->start, tally->window.start),
		end = MIN(stretch->end, tally->window.end);
	bool is_unfinished = stretch->roles & IS_UNFINISHED;

	if (query->lists == LISTS_TIME) {
		if (stretch->roles & ADDS_TIME && start < end)
			stretch_list_add(&tally->list, query, keys, start, end - start, 0);
	} else if (in_window(tally, stretch->end) && stretch->roles & listed_roles(query)) {
		stretch_list_add(&tally->list, query, keys, stretch->start, stretch->whole_length,
				 is_unfinished ? stretch->end : 0);
	}
}

void tally_any_stretch(struct tally *tally, unsigned int measure, const key_value *keys,
		       const struct stretch *stretch)
{
	const struct query *query = tally->query;
	struct stretch cut;

	stretch = within_window(tally, stretch, &cut);
	if (stretch->whole_length < tally->least_length ||
	    (stretch->whole_length <= query->longer_than &&
	     !query->analysis->measures[measure].unexplained_keys))
		return;
	if (query->shape != SHAPE_WORST && query->shape != SHAPE_HISTOGRAM) {
		split_stretch(tally, measure, keys, known_group(tally, keys), stretch);
		return;
	}
	if (query->lists) {
		add_to_list(tally, keys, stretch);
		return;
	}

	if (!(stretch->roles & (query->shape == SHAPE_HISTOGRAM ? ENDS_HERE : listed_roles(query))))
		return;
	if (in_window(tally, stretch->end) && query->shape == SHAPE_WORST)
		offer_to_worst(tally, keys, stretch);
	else if (in_window(tally, stretch->end))
		count_in_histogram(tally, keys, int128_of(stretch->whole_length));
	else if (stretch->start < tally->window.end && stretch->end > tally->window.end)
		tally->longest_overhang = MAX(tally->longest_overhang, stretch->whole_length);
}

const struct group *tally_stretch(struct tally *tally, unsigned int measure, const key_value *keys,
				  int64_t start, int64_t end)
{
	const struct stretch whole = { start, end, end - start, ADDS_TIME | ENDS_HERE };

	if (!tally->is_plain) {
		tally_any_stretch(tally, measure, keys, &whole);
		return NULL;
	}

	const struct slots *slots = &tally->layout.slots[measure];
	struct group *group = known_group(tally, keys);

	/* Most fall into the cell that their group used last, and need no clipping or splitting. */
	if (!group || start < group->open_start || end >= group->open_end)
		return split_stretch(tally, measure, keys, group, &whole);
	if (slots->sum)
		cell_add(&group->open[slots->sum], end - start);
	if (slots->count)
		cell_count(group->open, slots, end - start);
	tally->log.additions++;
	return group;
}

const struct group *tally_point(struct tally *tally, unsigned int measure, const key_value *keys,
				int64_t time, int64_t amount)
{
	if (!in_window(tally, time))
		return NULL;
	if (tally->query->shape == SHAPE_HISTOGRAM) {
		count_in_histogram(tally, keys, int128_of(amount));
		return NULL;
	}

	struct group *group = group_of(tally, keys);
	int64_t *cell = cell_at(tally, group, time);

	if (cell)
		cell_add_point(cell, &tally->layout.slots[measure], amount);
	return group;
}

void tally_add_amounts(struct tally *tally, unsigned int measure, const key_value *keys,
		       int64_t time, const struct amounts *amounts)
{
	const struct slots *slots = &tally->layout.slots[measure];
	int64_t *cell = cell_at(tally, group_of(tally, keys), time);

	if (cell && tally->query->analysis->measures[measure].type == MEASURE_POINT)
		cell_add_point(cell, slots, amounts->sum);
	else if (cell)
		cell_add_stretches(cell, slots, amounts);
}

void tally_sample(struct tally *tally, unsigned int measure, const key_value *keys, int64_t time,
		  struct int128 sample)
{
	const struct query *query = tally->query;

	tally->log.additions++;
	if (!in_window(tally, time))
		return;
	if (query->shape == SHAPE_WORST) {
		worst_offer(&tally->worst, query, keys, time, sample, 0);
	} else if (query->shape == SHAPE_HISTOGRAM) {
		count_in_histogram(tally, keys, sample);
	} else {
		int64_t *cell = cell_at(tally, group_of(tally, keys), time);

		if (cell)
			cell_sample(cell, &tally->layout, measure, sample);
	}
}

void tally_add_lost_time(struct tally *tally, int64_t start, int64_t end)
{
	split(tally, &tally->lost, 0, start, end, int128_of(0));
}

void tally_gap(struct tally *tally, int64_t start, int64_t end)
{
	struct window *window = &tally->window;

	/*
	 * A gap of no length inside the window counts. One that only touches the window's edge does
	 * not.
	 */
	window->has_gaps |=
		start == end ? in_window(tally, start) : start < window->end && end > window->start;
	if (end == UNTIL_THE_END) {
		tally->lost_for_good = MIN(tally->lost_for_good, start);
		return;
	}
	start = MAX(start, MAX(tally->lost_until, window->start));
	end = MIN(end, MIN(tally->lost_for_good, window->end));
	if (start >= end)
		return;
	tally_add_lost_time(tally, start, end);
	if (tally->query->is_dispensable)
		*VECTOR_PUSH(&tally->lost_periods) = (struct time_range){ start, end };
	window->lost += end - start;
	tally->lost_until = end;
}
