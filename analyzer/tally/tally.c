#include "analyzer/tally/tally.h"

#define WHAT_TO_CHANGE \
	"use a longer --interval, narrow the window with --from and --to, or ask for --total"

struct tally *tally_create(const struct query *query, const struct settings *settings,
			   int64_t start, int64_t end, struct error **failure)
{
	struct tally *tally = NEW(struct tally);

	*tally = (struct tally){
		.query = query,
		.interval = query->shape == SHAPE_BUCKETS ? settings->interval : 0,
		.window = { start, end, start },
		.start_is_fixed = settings->from.type != MOMENT_UNSET || query->recorded_only,
		.is_plain = (query->shape == SHAPE_BUCKETS || query->shape == SHAPE_TOTAL) &&
			    !query->conditions.count && query->longer_than < 0 &&
			    !(query_used_keys(query) & KEY_BIT(TGID_KEY)),
		.used_keys = query_used_keys(query),
		.first_key = query->keys[0],
		.lost_until = INT64_MIN,
		.lost_for_good = INT64_MAX,
		.failure = failure,
	};

	/*
	 * A worst list has no buckets, but it counts from the same zero as a table that has, so
	 * that its times can be looked up there.
	 */
	if (query->relative)
		tally->zero =
			query->shape == SHAPE_TOTAL ? start : start - start % settings->interval;
	cell_layout_init(&tally->layout, query);
	map_init(&tally->groups, query->key_count, sizeof(struct group));
	filter_init(&tally->filter, query);
	return tally;
}

void tally_destroy(struct tally *tally)
{
	MAP_EACH(struct group, group, &tally->groups)
		series_deinit(&group->series, &tally->layout);
	map_deinit(&tally->groups);
	free(tally->lost.series.words);
	free(tally->worst.at);
	filter_deinit(&tally->filter);
	free(tally);
}

const struct window *tally_window(const struct tally *tally)
{
	return &tally->window;
}

struct error *buckets_check(int64_t start, int64_t end, int64_t interval)
{
	if (!interval || (end - start) / interval <= BUCKETS_MAX)
		return NULL;
	return error_new(
		"an interval of %s passes the limit of %d million buckets; " WHAT_TO_CHANGE,
		duration_text(interval).at, BUCKETS_MAX / 1000000);
}

static void check_buckets(struct tally *tally, int64_t start, int64_t end)
{
	if (*tally->failure)
		return;
	*tally->failure = buckets_check(start, end, tally->interval);
	tally->is_too_large = *tally->failure;
}

static void refuse_rows(struct tally *tally)
{
	tally->is_too_large = true;
	*tally->failure = error_new(
		"the %s table passes the limit of %d million rows; use fewer keys, or " WHAT_TO_CHANGE,
		tally->query->analysis->name, CELLS_MAX / 1000000);
}

/* Counts only cells past the group's last one, so that the count is never too high. */
static void count_cells(struct tally *tally, struct group *group, int64_t first, int64_t last)
{
	tally->cell_count += MAX(last + 1 - MAX(first, group->counted_until), 0);
	group->counted_until = MAX(group->counted_until, last + 1);
	if (tally->cell_count > CELLS_MAX)
		refuse_rows(tally);
}

static size_t cell_size(const struct tally *tally)
{
	return tally->layout.words * sizeof(int64_t);
}

static bool has_room(const struct tally *tally, const struct cell_series *series, int64_t first,
		     int64_t last)
{
	size_t limit = CELLS_MAX;

	if (tally->allowance)
		limit = MIN(limit, tally->cell_count + *tally->allowance / cell_size(tally));
	if (tally->cell_count + (last - first) < limit)
		return true;

	size_t there = series_search(series, &tally->layout, last + 1) -
		       series_search(series, &tally->layout, first);

	return tally->cell_count + (last - first) - there < limit;
}

/* The cells of the buckets from FIRST to LAST, which becomes the open one. NULL if none are kept.
 */
static int64_t *reach(struct tally *tally, struct group *group, int64_t first, int64_t last)
{
	size_t before = group->series.count;

	if (last - first > BUCKETS_MAX)
		check_buckets(tally, 0, (last - first) * tally->interval);
	if (*tally->failure)
		return NULL;
	if (tally->only_counts || !has_room(tally, &group->series, first, last)) {
		tally->only_counts = true;
		if (tally->allowance)
			count_cells(tally, group, first, last);
		else
			refuse_rows(tally);
		return NULL;
	}

	int64_t *cells = series_reach(&group->series, &tally->layout, first, last);

	tally->cell_count += group->series.count - before;
	if (tally->allowance)
		*tally->allowance -= (group->series.count - before) * cell_size(tally);
	group->counted_until = MAX(group->counted_until, last + 1);
	group->open = cells + (last - first) * tally->layout.words;
	group->open_start = tally->window.start;
	group->open_end = tally->window.end;
	if (tally->interval) {
		group->open_start = MAX(group->open_start, last * tally->interval);
		group->open_end = MIN(group->open_end, (last + 1) * tally->interval);
	}
	return cells;
}

static inline int64_t *cell_at(struct tally *tally, struct group *group, int64_t time)
{
	if (time >= group->open_start && time < group->open_end)
		return group->open;

	int64_t bucket = tally_bucket(tally, time);

	return reach(tally, group, bucket, bucket);
}

static inline void add_time(int64_t *cell, const struct slots *slots, struct int128 level,
			    int64_t duration)
{
	cell_add(&cell[slots->sum], duration);
	if (slots->level)
		cell_add_level(cell, slots, level, duration);
}

static void split_across(struct tally *tally, struct group *group, const struct slots *slots,
			 int64_t start, int64_t end, struct int128 level)
{
	int64_t *cell =
		reach(tally, group, tally_bucket(tally, start), tally_bucket(tally, end - 1));

	for (; cell && start < end; cell += tally->layout.words) {
		int64_t edge = cell == group->open ? end : (*cell + 1) * tally->interval;

		add_time(cell, slots, level, edge - start);
		start = edge;
	}
}

/* START is before END, and both lie in the window. */
static inline void split(struct tally *tally, struct group *group, const struct slots *slots,
			 int64_t start, int64_t end, struct int128 level)
{
	if (start >= group->open_start && end <= group->open_end)
		add_time(group->open, slots, level, end - start);
	else
		split_across(tally, group, slots, start, end, level);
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

static inline struct group *find_group(struct tally *tally, const key_value *keys)
{
	const struct query *query = tally->query;
	key_value shown[KEYS_MAX];

	keys_pick(query, keys, shown);
	if (tally->groups.count >= FIELD_GROUPS_MAX && query->fields && !*tally->failure &&
	    !map_find(&tally->groups, shown, query->key_count))
		refuse_groups(tally);
	return map_insert(&tally->groups, shown, query->key_count);
}

static void count_in_histogram(struct tally *tally, const key_value *keys, struct int128 size)
{
	int64_t width = tally->query->bin_width;
	int64_t bin = width ? linear_bin_of_value(size, width) : bin_of_value(size);
	struct group *group = find_group(tally, keys);
	int64_t *cell = bin == BIN_TOO_FAR ? NULL : reach(tally, group, bin, bin);

	if ((bin == BIN_TOO_FAR || group->series.count > BINS_MAX) && !*tally->failure)
		*tally->failure = error_new(
			"the histogram passes the limit of %d bins; use a wider --bin", BINS_MAX);
	if (cell)
		cell[FIRST_SLOT]++;
}

static inline bool in_window(const struct tally *tally, int64_t time)
{
	return time >= tally->window.start && time <= tally->window.end;
}

static bool keeps_stretch(struct tally *tally, unsigned int measure, const key_value *keys,
			  int64_t length)
{
	key_mask only = tally->query->analysis->measures[measure].unexplained_keys;

	return filter_keeps(&tally->filter, keys, only ?: ~0U) &&
	       (only || length > tally->query->longer_than);
}

/* KEYS, or a copy in ROOM that also has the tgid, if the query uses that. */
static inline const key_value *with_tgid(const struct tally *tally, const key_value *keys,
					 key_value room[TGID_KEY + 1])
{
	if (!(tally->used_keys & KEY_BIT(TGID_KEY)))
		return keys;
	for (key_mask rest = tally->used_keys & ~KEY_BIT(TGID_KEY); rest; rest &= rest - 1)
		room[__builtin_ctz(rest)] = keys[__builtin_ctz(rest)];
	room[TGID_KEY] = tally->processes.tgid(tally->processes.state, keys[tally->query->pid_key]);
	return room;
}

void tally_any_stretch(struct tally *tally, unsigned int measure, const key_value *keys,
		       const struct stretch *stretch)
{
	const struct query *query = tally->query;
	const struct slots *slots = &tally->layout.slots[measure];
	bool ends = stretch->roles & ENDS_HERE && in_window(tally, stretch->end);
	key_value room[TGID_KEY + 1];

	keys = with_tgid(tally, keys, room);
	if ((query->conditions.count || stretch->whole_length <= query->longer_than) &&
	    !keeps_stretch(tally, measure, keys, stretch->whole_length))
		return;
	if (query->shape == SHAPE_WORST || query->shape == SHAPE_HISTOGRAM) {
		if (ends && query->shape == SHAPE_WORST)
			worst_offer(&tally->worst, query, keys, stretch->start,
				    int128_of(stretch->whole_length));
		else if (ends)
			count_in_histogram(tally, keys, int128_of(stretch->whole_length));
		else if (stretch->roles & ENDS_HERE && stretch->start < tally->window.end &&
			 stretch->end > tally->window.end)
			tally->longest_overhang =
				MAX(tally->longest_overhang, stretch->whole_length);
		return;
	}

	int64_t start = MAX(stretch->start, tally->window.start),
		end = MIN(stretch->end, tally->window.end);
	bool adds = stretch->roles & ADDS_TIME && slots->sum && start < end;

	ends = ends && slots->count;
	if (!adds && !ends)
		return;

	struct group *group = find_group(tally, keys);

	if (adds)
		split(tally, group, slots, start, end, stretch->level);

	int64_t *cell = ends ? cell_at(tally, group, end) : NULL;

	if (cell)
		cell_count(cell, slots, stretch->whole_length);
}

void tally_any_point(struct tally *tally, unsigned int measure, const key_value *keys, int64_t time,
		     int64_t amount)
{
	key_value room[TGID_KEY + 1];

	keys = with_tgid(tally, keys, room);
	if ((tally->query->conditions.count && !filter_keeps(&tally->filter, keys, ~0U)) ||
	    !in_window(tally, time))
		return;
	if (tally->query->shape == SHAPE_HISTOGRAM) {
		count_in_histogram(tally, keys, int128_of(amount));
		return;
	}

	int64_t *cell = cell_at(tally, find_group(tally, keys), time);

	if (cell)
		cell_add_point(cell, &tally->layout.slots[measure], amount);
}

void tally_any_sample(struct tally *tally, unsigned int measure, const key_value *keys,
		      int64_t time, struct int128 sample)
{
	const struct query *query = tally->query;
	key_value room[TGID_KEY + 1];

	keys = with_tgid(tally, keys, room);
	if ((query->shape != SHAPE_HISTOGRAM && !tally->layout.slots[measure].samples) ||
	    (query->conditions.count && !filter_keeps(&tally->filter, keys, ~0U)) ||
	    !in_window(tally, time))
		return;
	if (query->shape == SHAPE_WORST) {
		worst_offer(&tally->worst, query, keys, time, sample);
	} else if (query->shape == SHAPE_HISTOGRAM) {
		count_in_histogram(tally, keys, sample);
	} else {
		int64_t *cell = cell_at(tally, find_group(tally, keys), time);

		if (cell)
			cell_sample(cell, &tally->layout, measure, sample);
	}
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
	split(tally, &tally->lost, &(struct slots){ .sum = FIRST_SLOT }, start, end, int128_of(0));
	window->lost += end - start;
	tally->lost_until = end;
}

static bool samples_overflow(const struct tally *tally, const struct cell_series *series)
{
	const struct query *query = tally->query;
	struct int128 sum;

	for (const struct value *value = query->values; value < query->values + query->value_count;
	     value++) {
		bool is_sum = value->is_signed && value->statistic == STAT_SUM &&
			      tally->layout.slots[value->measure].samples;

		for (size_t i = 0; is_sum && i < series->count; i++) {
			if (cell_signed_value(series_cell(series, &tally->layout, i),
					      &tally->layout, value, &sum) &&
			    !int128_fits_64_bits(sum))
				return true;
		}
	}
	return false;
}

static bool has_overflowed(const struct tally *tally, const struct cell_series *series)
{
	const struct cell_layout *layout = &tally->layout;
	uint8_t sums[2 * MEASURES_MAX];
	size_t count = 0;

	for (const struct slots *slots = layout->slots; slots < layout->slots + MEASURES_MAX;
	     slots++) {
		if (slots->sum)
			sums[count++] = slots->sum;
		if (slots->total)
			sums[count++] = slots->total;
	}
	for (size_t cell = 0; count && cell < series->count; cell++) {
		for (size_t i = 0; i < count; i++) {
			if (series_cell(series, layout, cell)[sums[i]] == SUM_OVERFLOWED)
				return true;
		}
	}
	return samples_overflow(tally, series);
}

void tally_finish(struct tally *tally, int64_t last_record)
{
	struct window *window = &tally->window;
	int64_t lost_from = tally->lost_for_good;

	window->end = MIN(window->end, last_record);
	tally->lost_for_good = INT64_MAX;
	if (lost_from < window->end)
		tally_gap(tally, lost_from, window->end);
	check_buckets(tally, window->start, window->end);

	/* What happens at the window's very end belongs to the last bucket, not to one of no
	 * length. */
	bool folds = tally->interval && window->end > window->start &&
		     window->end % tally->interval == 0;

	MAP_EACH(struct group, group, &tally->groups) {
		if (folds)
			series_fold_last(&group->series, &tally->layout,
					 tally_bucket(tally, window->end));
		if (!*tally->failure && has_overflowed(tally, &group->series))
			*tally->failure = error_new("a sum in the %s table does not fit in 64 bits",
						    tally->query->analysis->name);
	}
	worst_sort(&tally->worst);
}

void tally_report(const struct tally *tally, struct notes *warnings)
{
	const struct worst *worst = &tally->worst;
	bool is_full = worst->count && worst->count == tally->query->worst;

	filter_report(&tally->filter, warnings);
	if (tally->query->shape == SHAPE_WORST && tally->longest_overhang &&
	    (!is_full || (uint64_t)tally->longest_overhang > worst->at[worst->count - 1].size.low))
		notes_add(warnings, "a stretch of %s is not listed, because it ends after --to",
			  duration_text(tally->longest_overhang).at);
}
