/*
 * The long table by bucket, for a format that can print parts of rows. With a short interval this
 * is most of a run. So each group's keys and each bucket's times are printed once, and threads
 * print the rows ahead, a piece at a time.
 */
#include "analyzer/tally/rows.h"

#include "util/prefetch.h"

#define PIECE_CELLS 2048
/* A cell with percentiles can take several KiB. */
#define PIECE_SKETCHES 64
#define PIECES_PER_THREAD 4
/* Merging the cells is the work of one thread at a time, so more would only wait. */
#define THREADS_USED 4
#define SHORT_TEXT 48

/* Some of one bucket's cells. */
struct bucket_part {
	int64_t number, lost;
	size_t count;
};

struct row_batch {
	VECTOR(struct bucket_part) parts;
	VECTOR(int64_t) cells; /* each with its group's rank in place of its bucket's number */
	struct text prefix, rows;
};

struct printing {
	const struct row *row;
	const struct tally *tally;
	struct text keys;
	size_t *key_starts; /* in `keys`, by rank; one more has its end */

	struct cell_merge *merge;
	const struct merged_bucket *bucket;
	size_t taken; /* of that bucket's cells */
};

static size_t first_key_column(const struct row *row)
{
	return row->has_trace + BUCKET_COLUMNS;
}

static void print_keys(struct printing *printing)
{
	const struct tally *tally = printing->tally;
	const struct table_sink *sink = printing->row->sink;
	struct cell cells[KEYS_MAX];

	printing->key_starts = xcalloc(tally->order.count + 1, sizeof(size_t));
	text_add(&printing->keys, "", 0);
	for (size_t rank = 0; rank < tally->order.count; rank++) {
		row_set_keys(cells, tally->query, tally_keys(tally, rank));
		sink->print(sink, &printing->keys, first_key_column(printing->row), cells,
			    tally->query->key_count);
		printing->key_starts[rank + 1] = printing->keys.count;
	}
	VECTOR_RESERVE(&printing->keys, SHORT_TEXT);
}

/* Takes up to ROOM cells of the bucket at hand. One with lost time stays whole: see print_part().
 */
static size_t take_part(struct printing *printing, struct row_batch *piece, size_t room)
{
	const struct merged_bucket *bucket = printing->bucket;
	size_t left = bucket->count - printing->taken,
	       count = bucket->lost ? left : MIN(left, room);

	*VECTOR_PUSH(&piece->parts) = (struct bucket_part){ bucket->number, bucket->lost, count };
	VECTOR_RESERVE(&piece->cells, count * bucket->cell_words);
	for (size_t i = 0; i < count; i++) {
		uint32_t rank = bucket->ranks[printing->taken++];
		int64_t *cell = piece->cells.at + piece->cells.count;

		cell_merge_take(printing->merge, rank, cell);
		cell[0] = rank;
		piece->cells.count += bucket->cell_words;
	}
	return count;
}

static bool claim(void *context, size_t lane UNUSED, void *slot)
{
	struct printing *printing = context;
	struct row_batch *piece = slot;
	size_t sketches = printing->tally->layout.sketch_count;
	size_t limit = spill_is_early() ? 2 : sketches ? PIECE_SKETCHES / sketches : PIECE_CELLS;

	piece->parts.count = piece->cells.count = 0;
	for (size_t count = 0; printing->bucket && count < limit;) {
		count += take_part(printing, piece, limit - count) + 1;
		if (printing->taken < printing->bucket->count)
			continue;
		printing->bucket = cell_merge_next(printing->merge);
		printing->taken = 0;
	}
	return piece->parts.count;
}

/* As text_add(), but with no NUL, and with no call for most. BYTES is followed by SHORT_TEXT more.
 */
static inline void add_short(struct text *to, const char *bytes, size_t length)
{
	VECTOR_RESERVE(to, length + SHORT_TEXT);
	if (length <= SHORT_TEXT)
		memcpy(to->at + to->count, bytes, SHORT_TEXT);
	else
		memcpy(to->at + to->count, bytes, length);
	to->count += length;
}

/* Takes PART's cells from CELL on, and frees their sketches. Returns the cell after them. */
static int64_t *print_part(const struct printing *printing, struct row_batch *piece,
			   const struct bucket_part *part, int64_t *cell)
{
	const struct row *row = printing->row;
	const struct tally *tally = printing->tally;
	const struct table_sink *sink = row->sink;
	size_t keys = tally->query->key_count, values = tally->query->value_count;
	size_t first_key = first_key_column(row), before = piece->rows.count;
	struct cell cells[1 + BUCKET_COLUMNS + KEYS_MAX + VALUES_MAX];

	cells[0] = row->all_cells[0];

	int64_t length = row_set_bucket(cells + row->has_trace, tally, part->number, part->lost);

	piece->prefix.count = 0;
	sink->print(sink, &piece->prefix, 0, cells, first_key);
	VECTOR_RESERVE(&piece->prefix, SHORT_TEXT);
	for (size_t i = 0; i < part->count; i++, cell += tally->layout.words) {
		const size_t *key_start = &printing->key_starts[cell[0]];

		if (row_set_values(cells, tally, cell, length)) {
			add_short(&piece->rows, piece->prefix.at, piece->prefix.count);
			add_short(&piece->rows, printing->keys.at + key_start[0],
				  key_start[1] - key_start[0]);
			sink->print(sink, &piece->rows, first_key + keys, cells, values);
		}
		if (tally->layout.sketch_count)
			cell_clear(cell, &tally->layout);
	}
	/* A bucket with lost time must not look like a quiet one. */
	if (part->lost && piece->rows.count == before) {
		memset(cells, 0, sizeof(cells));
		text_add(&piece->rows, piece->prefix.at, piece->prefix.count);
		sink->print(sink, &piece->rows, first_key, cells, keys + values);
	}
	return cell;
}

static void prepare(void *context, unsigned int thread UNUSED, void *slot)
{
	struct row_batch *piece = slot;
	int64_t *cell = piece->cells.at;

	piece->rows.count = 0;
	VECTOR_EACH(part, &piece->parts)
		cell = print_part(context, piece, part, cell);
}

static void release(void *slot)
{
	struct row_batch *piece = slot;

	free(piece->parts.at);
	free(piece->cells.at);
	free(piece->prefix.at);
	free(piece->rows.at);
}

struct error *print_buckets(struct row *row, const struct tally *tally)
{
	SCOPED(cell_merge) struct cell_merge *merge = tally_read(tally);
	struct printing printing = { row, tally, .merge = merge, .bucket = cell_merge_next(merge) };
	unsigned int threads = spill_is_early() || tally->cell_count > PIECE_CELLS
				       ? MIN(tally->threads, THREADS_USED)
				       : 1;

	print_keys(&printing);

	struct prefetch *prefetch = prefetch_create(&(struct prefetch_plan){
		.context = &printing,
		.lanes = 1,
		.depth = threads > 1 ? PIECES_PER_THREAD * threads : 1,
		.slot_size = sizeof(struct row_batch),
		.threads = threads,
		.claim = claim,
		.prepare = prepare,
		.release = release,
	});

	for (struct row_batch *piece; !row->stopped && (piece = prefetch_next(prefetch, 0));)
		row->stopped = !row->sink->write(row->sink, piece->rows.at, piece->rows.count);
	prefetch_destroy(prefetch);
	free(printing.keys.at);
	free(printing.key_starts);
	return cell_merge_error(merge);
}
