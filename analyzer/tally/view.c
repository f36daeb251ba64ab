/* The long tables: by bucket, in total, the worst stretches, and the histogram. */
#include "analyzer/tally/view.h"

#include "analyzer/tally/rows.h"
#include "util/cache.h"
#include "util/heap.h"

/* A bucket with lost time must not look like a quiet one, so it gets a row with nothing else. */
static void send_lost_only(struct row *row, const struct tally *tally, int64_t bucket)
{
	row_set_bucket(row, tally, bucket);
	memset(row->cells + BUCKET_COLUMNS, 0,
	       (tally->query->key_count + tally->query->value_count) * sizeof(struct cell));
	row_send(row);
}

/* Sends the lost-only rows before BUCKET, and moves *NEXT past the bucket's own lost cell. */
static void pass_lost(struct row *row, const struct tally *tally, size_t *next, int64_t bucket)
{
	for (; *next < tally->lost.series.count; ++*next) {
		int64_t lost_bucket = *series_cell(&tally->lost.series, &tally->layout, *next);

		if (lost_bucket > bucket)
			break;
		if (lost_bucket < bucket)
			send_lost_only(row, tally, lost_bucket);
	}
}

#define SMALLER(a, b) ((a) < (b))
DEFINE_HEAP(group_heap, uint64_t, SMALLER)

/*
 * Rows go by bucket and then by key, so one number sorts the groups. Its high half is the group's
 * next bucket, counted from FIRST, and its low half is the group's RANK in key order.
 */
static uint64_t heap_entry(const struct group_list *groups, size_t rank, int64_t first)
{
	return (uint64_t)(*groups->at[rank].cell - first) << 32 | rank;
}

static void send_buckets(struct row *row, const struct tally *tally)
{
	const struct query *query = tally->query;
	SCOPED(free) struct group_list groups = groups_in_order(tally);
	SCOPED(free) uint64_t *heap = xcalloc(groups.count, sizeof(*heap));
	struct cell *keys = row->cells + BUCKET_COLUMNS, *values = keys + query->key_count;
	int64_t first = first_bucket(tally), bucket = INT64_MIN, shown = INT64_MIN, length = 0;
	size_t count = groups.count, next_lost = 0;

	for (size_t i = 0; i < count; i++)
		heap[i] = heap_entry(&groups, i, first);
	group_heap_build(heap, count);
	while (count && !row->stopped) {
		size_t rank = (uint32_t)heap[0];
		struct group_cursor *group = &groups.at[rank];

		if (*group->cell != bucket) {
			bucket = *group->cell;
			length = row_set_bucket(row, tally, bucket);
		}
		if (row_set_values(values, tally, group->cell, length)) {
			if (shown != bucket && next_lost < tally->lost.series.count) {
				pass_lost(row, tally, &next_lost, bucket);
				row_set_bucket(row, tally, bucket);
				row_set_values(values, tally, group->cell, length);
				shown = bucket;
			}
			row_set_keys(keys, query, group->keys);
			row_send(row);
		}
		group->cell += tally->layout.words;
		fetch_to_read(group->cell, 64);
		if (group->cell == group->end)
			group_heap_pop(heap, count--);
		else
			group_heap_replace_top(heap, count, heap_entry(&groups, rank, first));
	}
	pass_lost(row, tally, &next_lost, INT64_MAX);
}

struct ranked {
	struct cell by;
	const struct group_cursor *group;
};

/* Keys sort up and values down; equals stay in key order. */
static int by_sort_column(const void *left, const void *right, void *argument)
{
	const struct ranked *a = left, *b = right;
	const struct query *query = argument;
	size_t column = query->sort_column;
	int order = column < query->key_count
			    ? key_compare(shown_key(query, column), a->group->keys[column],
					  b->group->keys[column])
			    : cell_compare(&b->by, &a->by, COLUMN_COUNT);

	return order ?: ORDER(a->group, b->group);
}

static bool set_total(struct row *row, const struct tally *tally, const struct group_cursor *group)
{
	struct cell *keys = row->cells + BUCKET_COLUMNS;

	row_set_keys(keys, tally->query, group->keys);
	return row_set_values(keys + tally->query->key_count, tally, group->cell,
			      tally->window.end - tally->window.start);
}

static void send_total(struct row *row, const struct tally *tally)
{
	SCOPED(free) struct group_list groups = groups_in_order(tally);
	SCOPED(free) struct ranked *ranking = xcalloc(groups.count, sizeof(*ranking));
	size_t count = 0;

	row_set_bucket(row, tally, 0);
	VECTOR_EACH(group, &groups) {
		if (set_total(row, tally, group))
			ranking[count++] = (struct ranked){
				row->cells[BUCKET_COLUMNS + tally->query->sort_column], group
			};
	}
	qsort_r(ranking, count, sizeof(*ranking), by_sort_column, (void *)tally->query);
	for (size_t i = 0; i < count; i++) {
		set_total(row, tally, ranking[i].group);
		row_send(row);
	}
	if (!count && tally->window.lost)
		send_lost_only(row, tally, 0);
}

static void send_worst(struct row *row, const struct tally *tally)
{
	VECTOR_EACH(entry, &tally->worst) {
		row->cells[0] = cell_number(entry->start - tally->zero);
		row->cells[1] = cell_integer(entry->size);
		row_set_keys(row->cells + 2, tally->query, entry->keys);
		row_send(row);
	}
}

/* Where BIN starts. It is empty if that does not fit in 64 bits. */
static struct cell bin_edge(const struct query *query, int64_t bin)
{
	struct int128 edge =
		query->bin_width ? linear_bin_floor(bin, query->bin_width) : bin_floor(bin);

	return int128_fits_64_bits(edge) ? cell_integer(edge) : cell_text(NULL);
}

static void send_histogram(struct row *row, const struct tally *tally)
{
	SCOPED(free) struct group_list groups = groups_in_order(tally);
	struct cell *cells = row->cells + tally->query->key_count;

	VECTOR_EACH(group, &groups) {
		row_set_keys(row->cells, tally->query, group->keys);
		for (const int64_t *cell = group->cell; cell < group->end;
		     cell += tally->layout.words) {
			cells[0] = bin_edge(tally->query, *cell);
			cells[1] = bin_edge(tally->query, *cell + 1);
			cells[2] = cell_number(cell[FIRST_SLOT]);
			row_send(row);
		}
	}
}

static void add_columns(struct row *row, const struct query *query)
{
	if (query->shape == SHAPE_WORST) {
		row_add_column(row, "start", COLUMN_INSTANT, false);
		if (query->values->is_signed)
			row_add_column(row, query->values->name, COLUMN_COUNT, false);
		else
			row_add_column(row, "duration", COLUMN_DURATION, false);
		row_add_key_columns(row, query);
	} else if (query->shape == SHAPE_HISTOGRAM) {
		row_add_key_columns(row, query);
		row_add_column(row, "from", query->values[0].type, true);
		row_add_column(row, "below", query->values[0].type, true);
		row_add_column(row, "count", COLUMN_BAR, false);
	} else {
		row_add_bucket_columns(row);
		row_add_key_columns(row, query);
		for (size_t i = 0; i < query->value_count; i++)
			row_add_column(row, query->values[i].name, query->values[i].type, false);
	}
}

struct error *view_write(struct tally *const *tallies, const char *const *traces, size_t count,
			 struct table_sink *sink)
{
	static void (*const send[])(struct row * row, const struct tally *tally) = {
		[SHAPE_BUCKETS] = send_buckets,
		[SHAPE_TOTAL] = send_total,
		[SHAPE_WORST] = send_worst,
		[SHAPE_HISTOGRAM] = send_histogram,
	};
	const struct query *query = tallies[0]->query;
	SCOPED(row) struct row row = { 0 };

	row_init(&row, sink, traces);
	if (query->wide)
		return view_wide(tallies, traces, count, &row);
	if (query->classic) {
		view_classic(tallies, traces, count, &row);
		return NULL;
	}
	add_columns(&row, query);
	row_begin(&row);
	for (size_t i = 0; i < count; i++) {
		row_set_trace(&row, traces ? traces[i] : NULL);
		send[query->shape](&row, tallies[i]);
	}
	return NULL;
}
