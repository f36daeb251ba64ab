/* What a tally does once its pass has ended. */
#include "analyzer/tally/intake.h"

/* With very many groups, following the pointers to their keys and names is most of a sort. */
struct sorted_group {
	uint64_t head; /* Where two of these differ, they give the order. */
	const key_value *keys;
};

/* As much of the value as fits: what kind it is, and then a number or the start of a text. */
static uint64_t head_of(const struct key *key, key_value value)
{
	const uint64_t numbers = 1ULL << 56, texts = 2 * numbers;
	struct cell cell = key_cell(key, value);
	uint64_t head = 0;

	if (cell.is_number)
		return numbers + (cell.is_negative ? 0 : MIN((uint64_t)cell.number, numbers - 1));
	if (!cell.text)
		return 0;
	for (size_t i = 0; i < 7; i++)
		head = head << 8 | (*cell.text ? (unsigned char)*cell.text++ : 0);
	return texts + head;
}

/* The first key column in which the groups differ, or else the number of columns. */
static size_t first_varied_column(const struct sorted_group *groups, size_t count, size_t columns)
{
	for (size_t i = 1; i < count; i++) {
		for (size_t column = 0; column < columns; column++) {
			if (groups[i].keys[column] != groups->keys[column])
				columns = column;
		}
	}
	return columns;
}

static int by_keys(const void *left, const void *right, void *query)
{
	const struct sorted_group *a = left, *b = right;

	return ORDER(a->head, b->head) ?: keys_compare(query, a->keys, b->keys);
}

/* GROUPS is a map from the query's key columns to a struct group. */
static struct group_order groups_in_order(const struct map *groups, const struct query *query)
{
	SCOPED(free) struct sorted_group *sorted = xcalloc(groups->count, sizeof(*sorted));
	size_t key_count = query->key_count;
	struct group_order order = { 0 };

	MAP_EACH(struct group, group, groups)
		sorted[order.count++].keys = map_key(groups, group);

	size_t column = first_varied_column(sorted, order.count, key_count);

	for (size_t i = 0; i < order.count && column < key_count; i++)
		sorted[i].head = head_of(shown_key(query, column), sorted[i].keys[column]);
	qsort_r(sorted, order.count, sizeof(*sorted), by_keys, (void *)query);
	order.keys = xcalloc(order.count, key_count * sizeof(key_value));
	order.ranks = xcalloc(order.count + 1, sizeof(*order.ranks));
	for (size_t rank = 0; rank < order.count; rank++) {
		/* In the map, a group follows its keys. */
		const struct group *group = (const void *)(sorted[rank].keys + key_count);

		order.ranks[group->number] = rank;
		memcpy(order.keys + rank * key_count, sorted[rank].keys,
		       key_count * sizeof(key_value));
	}
	return order;
}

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
