/* What a tally does once its pass has ended. */
#include "analyzer/tally/intake.h"

static struct error *check_sums(const struct tally *tally)
{
	SCOPED(cell_merge) struct cell_merge *merge = tally_read(tally);

	for (const struct merged_bucket *bucket; (bucket = cell_merge_next(merge));) {
		for (size_t i = 0; i < bucket->count; i++) {
			if (cell_has_overflowed(merged_cell(bucket, bucket->ranks[i]),
						&tally->layout))
				return error_new("a sum in the %s table does not fit in 64 bits",
						 tally->query->analysis->name);
		}
	}
	return cell_merge_error(merge);
}

void tally_abandon(struct tally *tally)
{
	tally->is_abandoned = true;
	map_deinit(&tally->groups);
	cell_log_deinit(&tally->log);
	cell_log_init(&tally->log, &tally->layout, tally->interval);
	tally->lost = (struct group){ 0 };
	tally->cell_count = 0;
	VECTOR_EACH(period, &tally->lost_periods)
		tally_add_lost_time(tally, period->start, period->end);
	cell_log_finish(&tally->log);
}

void tally_finish(struct tally *tally, int64_t last_record)
{
	struct window *window = &tally->window;
	int64_t lost_from = tally->lost_for_good;

	window->end = MIN(window->end, last_record);
	tally->lost_for_good = INT64_MAX;
	if (lost_from < window->end)
		tally_gap(tally, lost_from, window->end);
	tally_check_buckets(tally, window->start, window->end);
	cell_log_finish(&tally->log);
	if (tally->is_abandoned)
		tally_abandon(tally);
	if (!*tally->failure)
		tally->order = groups_in_order(&tally->groups, tally->query);
	map_deinit(&tally->groups);
	if (!*tally->failure && tally->log.grand_total == SUM_OVERFLOWED)
		*tally->failure = check_sums(tally);
	outliers_list(&tally->outliers, tally->query, &tally->worst);
	worst_sort(&tally->worst);
}
