/* The long tables: by bucket, in total, the worst stretches, and the histogram. */
#include "analyzer/tally/view.h"

#include "analyzer/tally/rows.h"

/* A bucket with lost time must not look like a quiet one, so it gets a row with nothing else. */
static void send_lost_only(struct row *row, const struct tally *tally)
{
	memset(row->cells + BUCKET_COLUMNS, 0,
	       (tally->query->key_count + tally->query->value_count) * sizeof(struct cell));
	row_send(row);
}

static struct error *send_buckets(struct row *row, const struct tally *tally)
{
	if (row->sink->print)
		return print_buckets(row, tally);

	const struct query *query = tally->query;
	SCOPED(cell_merge) struct cell_merge *merge = tally_read(tally);
	struct cell *keys = row->cells + BUCKET_COLUMNS, *values = keys + query->key_count;

	for (const struct merged_bucket *bucket;
	     !row->stopped && (bucket = cell_merge_next(merge));) {
		int64_t length = row_set_bucket(row->cells, tally, bucket->number, bucket->lost);
		bool has_rows = false;

		for (const uint32_t *rank = bucket->ranks; rank < bucket->ranks + bucket->count;
		     rank++) {
			if (!row_set_values(values, tally, merged_cell(bucket, *rank), length))
				continue;
			row_set_keys(keys, query, tally_keys(tally, *rank));
			row_send(row);
			has_rows = true;
		}
		if (!has_rows && bucket->lost)
			send_lost_only(row, tally);
	}
	return cell_merge_error(merge);
}

struct ranked {
	struct cell by;
	const key_value *keys;
	uint32_t rank;
};

/* Keys sort up and values down; equals stay in key order. */
static int by_sort_column(const void *left, const void *right, void *argument)
{
	const struct ranked *a = left, *b = right;
	const struct query *query = argument;
	size_t column = query->sort_column;
	int order = column < query->key_count ? key_compare(shown_key(query, column),
							    a->keys[column], b->keys[column])
					      : cell_compare(&b->by, &a->by, COLUMN_COUNT);

	return order ?: ORDER(a->rank, b->rank);
}

static bool set_total(struct row *row, const struct tally *tally, const struct merged_bucket *whole,
		      const struct ranked *group)
{
	struct cell *keys = row->cells + BUCKET_COLUMNS;

	row_set_keys(keys, tally->query, group->keys);
	return row_set_values(keys + tally->query->key_count, tally,
			      merged_cell(whole, group->rank),
			      tally->window.end - tally->window.start);
}

static struct error *send_total(struct row *row, const struct tally *tally)
{
	SCOPED(cell_merge) struct cell_merge *merge = tally_read(tally);
	SCOPED(free) struct ranked *ranking = xcalloc(tally->order.count, sizeof(*ranking));
	const struct merged_bucket *whole = cell_merge_next(merge);
	size_t count = 0;

	if (!whole)
		return cell_merge_error(merge);
	row_set_bucket(row->cells, tally, 0, whole->lost);
	for (size_t i = 0; i < whole->count; i++) {
		struct ranked group = { .keys = tally_keys(tally, whole->ranks[i]),
					.rank = whole->ranks[i] };

		if (!set_total(row, tally, whole, &group))
			continue;
		group.by = row->cells[BUCKET_COLUMNS + tally->query->sort_column];
		ranking[count++] = group;
	}
	qsort_r(ranking, count, sizeof(*ranking), by_sort_column, (void *)tally->query);
	for (size_t i = 0; i < count; i++) {
		set_total(row, tally, whole, &ranking[i]);
		row_send(row);
	}
	if (!count && whole->lost)
		send_lost_only(row, tally);
	return NULL;
}

/* Such a list gets the column "note". */
static bool lists_unfinished(const struct tally *tally)
{
	return tally->query->takes_unfinished && tally->worst.has_unfinished;
}

static struct error *send_worst(struct row *row, const struct tally *tally)
{
	VECTOR_EACH(entry, &tally->worst) {
		row->cells[0] = cell_number(entry->start - tally->zero);
		row->cells[1] = cell_integer(entry->size);
		row_set_keys(row->cells + 2, tally->query, entry->keys);
		if (lists_unfinished(tally))
			row->cells[2 + tally->query->key_count] =
				cell_text(entry->seen_until ? UNFINISHED_NOTE : NULL);
		row_send(row);
	}
	return NULL;
}

/* Where BIN starts. It is empty if that does not fit in 64 bits. */
static struct cell bin_edge(const struct query *query, int64_t bin)
{
	struct int128 edge = bin_floor(bin, query->bin_width);

	return int128_fits_64_bits(edge) ? cell_integer(edge) : cell_text(NULL);
}

struct counted_bin {
	uint32_t rank;
	int64_t bin, count;
};

static int by_rank_and_bin(const void *left, const void *right)
{
	const struct counted_bin *a = left, *b = right;

	return ORDER(a->rank, b->rank) ?: ORDER(a->bin, b->bin);
}

static struct error *send_histogram(struct row *row, const struct tally *tally)
{
	SCOPED(free) VECTOR(struct counted_bin) bins = { 0 };
	struct cell *cells = row->cells + tally->query->key_count;

	MAP_EACH(int64_t, count, &tally->bins) {
		const uint64_t *key = map_key(&tally->bins, count);

		*VECTOR_PUSH(&bins) =
			(struct counted_bin){ tally->order.ranks[key[0]], (int64_t)key[1], *count };
	}
	VECTOR_SORT(&bins, by_rank_and_bin);
	VECTOR_EACH(each, &bins) {
		row_set_keys(row->cells, tally->query, tally_keys(tally, each->rank));
		cells[0] = bin_edge(tally->query, each->bin);
		cells[1] = bin_edge(tally->query, each->bin + 1);
		cells[2] = cell_number(each->count);
		row_send(row);
	}
	return NULL;
}

static void add_columns(struct row *row, const struct tally *tally)
{
	const struct query *query = tally->query;

	if (query->shape == SHAPE_WORST) {
		row_add_column(row, "start", COLUMN_INSTANT, false);
		if (query->values->is_signed)
			row_add_column(row, query->values->name, COLUMN_COUNT, false);
		else
			row_add_column(row, "duration", COLUMN_DURATION, false);
		row_add_key_columns(row, query);
		if (lists_unfinished(tally))
			row_add_column(row, "note", COLUMN_TEXT, false);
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
	static struct error *(*const send[])(struct row * row, const struct tally *tally) = {
		[SHAPE_BUCKETS] = send_buckets,
		[SHAPE_TOTAL] = send_total,
		[SHAPE_WORST] = send_worst,
		[SHAPE_HISTOGRAM] = send_histogram,
	};
	const struct query *query = tallies[0]->query;
	SCOPED(row) struct row row = { sink, tallies, traces, count, .has_trace = traces };

	if (traces)
		*VECTOR_PUSH(&row.columns) =
			(struct column){ "trace", COLUMN_TEXT, .is_key = true };
	if (query->wide)
		return view_wide(&row);
	if (query->classic)
		return view_classic(&row);
	add_columns(&row, tallies[0]);
	return row_send_tallies(&row, send[query->shape]);
}
