#include "analyzer/tally/tally.h"

#include "util/temporary.h"

struct tally *tally_create(const struct query *query, const struct settings *settings,
			   int64_t start, int64_t end, struct error **failure)
{
	struct tally *tally = NEW(struct tally);

	*tally = (struct tally){
		.query = query,
		.interval = query->shape == SHAPE_BUCKETS ? settings->interval : 0,
		.window = { start, end, start },
		.threads = settings->threads,
		.start_is_fixed = settings->from.type != MOMENT_UNSET || query->recorded_only,
		.follows_forks = settings->follow_forks,
		.is_plain = (query->shape == SHAPE_BUCKETS || query->shape == SHAPE_TOTAL) &&
			    query->longer_than < 0,
		.least_length = INT64_MIN,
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
	if (query->buckets_start_with_window && tally->interval)
		tally->phase = start % tally->interval;
	memcpy(tally->keys, query->keys, sizeof(tally->keys));
	cell_layout_init(&tally->layout, query);
	map_init(&tally->groups, query->key_count, sizeof(struct group));
	cell_log_init(&tally->log, &tally->layout, tally->interval);
	if (query->shape == SHAPE_HISTOGRAM)
		map_init(&tally->bins, 2, sizeof(int64_t));
	stretch_list_init(&tally->list);
	filter_init(&tally->filter, query);
	return tally;
}

void tally_destroy(struct tally *tally)
{
	cell_log_deinit(&tally->log);
	map_deinit(&tally->groups);
	map_deinit(&tally->bins);
	free(tally->order.keys);
	free(tally->order.ranks);
	free(tally->worst.at);
	outliers_deinit(&tally->outliers);
	stretch_list_deinit(&tally->list);
	free(tally->lost_periods.at);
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

void tally_check_buckets(struct tally *tally, int64_t start, int64_t end)
{
	if (*tally->failure)
		return;
	*tally->failure = buckets_check(start, end, tally->interval);
	tally->is_too_large = *tally->failure;
}

struct cell_merge *tally_read(const struct tally *tally)
{
	const struct window *window = &tally->window;
	/* What happens at the window's very end belongs to the last bucket. */
	bool folds = tally->interval && window->end > window->start &&
		     (window->end - tally->phase) % tally->interval == 0;

	return cell_merge_create(&(struct merge_plan){
		.log = &tally->log,
		.interval = tally->interval,
		.folded_bucket = folds ? tally_bucket(tally, window->end) : INT64_MIN,
		.ranks = tally->order.ranks,
		.group_count = tally->order.count,
	});
}

void tally_report(const struct tally *tally, struct notes *warnings)
{
	const struct worst *worst = &tally->worst;
	bool is_full = worst->count && worst->count == tally->query->worst;

	if (!tally->query->is_unasked)
		filter_report(&tally->filter, warnings);
	if (tally->log.spill.failure)
		notes_add(warnings,
			  "rows are kept in memory, because a temporary file in '%s' cannot be "
			  "written: %s; set TMPDIR to a folder with room",
			  temporary_folder(), strerror(tally->log.spill.failure));
	if (tally->query->shape == SHAPE_WORST && tally->longest_overhang &&
	    (!is_full || (uint64_t)tally->longest_overhang > worst->at[worst->count - 1].size.low))
		notes_add(warnings, "a stretch of %s is not listed, because it ends after --to",
			  duration_text(tally->longest_overhang).at);
}
