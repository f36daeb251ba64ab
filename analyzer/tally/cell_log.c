#include "analyzer/tally/cell_log.h"

/* The buffer is small enough to be sorted within a processor's cache. */
#define BUFFER_BYTES (256 << 10)
/* Without buckets a group has one cell, and the buffer grows with the groups. */
#define TOTAL_BUFFER_BYTES (16 << 10)
#define DIGIT_BITS 11

void cell_log_init(struct cell_log *log, const struct cell_layout *layout, bool has_buckets)
{
	*log = (struct cell_log){ .layout = layout };
	if (!spill_is_early())
		log->memory = has_buckets ? BUFFER_BYTES : TOTAL_BUFFER_BYTES;
	spill_init(&log->spill);
}

static size_t entry_words(const struct cell_log *log)
{
	return 1 + log->layout->words;
}

static int64_t *entry_at(const struct cell_log *log, size_t index)
{
	return log->entries + index * entry_words(log);
}

static int64_t tag_of(uint32_t group, enum entry_kind kind)
{
	return (int64_t)group << ENTRY_KIND_BITS | kind;
}

static bool is_cell(const int64_t *entry)
{
	return (*entry & ((1 << ENTRY_KIND_BITS) - 1)) == ENTRY_CELL;
}

void cell_log_deinit(struct cell_log *log)
{
	for (size_t i = 0; i < log->count; i++) {
		if (is_cell(entry_at(log, i)))
			cell_clear(entry_at(log, i) + 1, log->layout);
	}
	free(log->entries);
	free(log->covers.at);
	free(log->runs.at);
	spill_deinit(&log->spill);
}

/* The entries past the count are zeroed already. */
static int64_t *append(struct cell_log *log, int64_t tag, int64_t bucket)
{
	int64_t *entry = entry_at(log, log->count++);

	entry[0] = tag;
	entry[1] = bucket;
	return entry + 1;
}

int64_t *cell_log_cell(struct cell_log *log, uint32_t group, int64_t bucket, bool is_new)
{
	uint32_t *recent = &log->recent[(group * 37 + (uint32_t)bucket) % RECENT_CELLS];
	int64_t *entry = entry_at(log, *recent), tag = tag_of(group, ENTRY_CELL);

	if (!is_new && entry[0] == tag && entry[1] == bucket)
		return entry + 1;
	*recent = log->count;
	return append(log, tag, bucket);
}

void cell_log_cover(struct cell_log *log, struct cover cover, int64_t first, int64_t last,
		    int64_t interval)
{
	append(log, tag_of(cover.group, ENTRY_COVER_BEGINS), first)[1] = (int64_t)log->covers.count;
	append(log, tag_of(cover.group, ENTRY_COVER_ENDS), last + 1)[1] =
		(int64_t)log->covers.count;
	*VECTOR_PUSH(&log->covers) = cover;
	cell_add(&log->grand_total, (last + 1 - first) * interval);
}

/* One round of a radix sort, by the digit at SHIFT of each entry's distance from bucket FIRST. */
static void sort_by_digit(const struct cell_log *log, int64_t first, unsigned int shift,
			  const uint32_t *from, uint32_t *to)
{
	uint32_t places[1 << DIGIT_BITS] = { 0 };
	const int64_t *buckets = log->entries + 1;
	size_t count = log->count, words = entry_words(log);

	for (size_t i = 0; i < count; i++)
		places[((buckets[i * words] - first) >> shift) % COUNT_OF(places)]++;
	for (uint32_t digit = 0, before = 0; digit < COUNT_OF(places); digit++) {
		before += places[digit];
		places[digit] = before - places[digit];
	}
	for (size_t i = 0; i < count; i++)
		to[places[((buckets[from[i] * words] - first) >> shift) % COUNT_OF(places)]++] =
			from[i];
}

/* The indexes of the buffer's entries, in the order of their buckets. */
static uint32_t *order_by_bucket(const struct cell_log *log)
{
	uint32_t *order = xrealloc(NULL, log->count, sizeof(*order));
	SCOPED(free) uint32_t *spare = xrealloc(NULL, log->count, sizeof(*spare));
	int64_t first = INT64_MAX, last = INT64_MIN;

	for (size_t i = 0; i < log->count; i++) {
		order[i] = i;
		first = MIN(first, entry_at(log, i)[1]);
		last = MAX(last, entry_at(log, i)[1]);
	}
	for (unsigned int shift = 0; shift < 64 && (last - first) >> shift; shift += DIGIT_BITS) {
		uint32_t *sorted = spare;

		sort_by_digit(log, first, shift, order, sorted);
		spare = order;
		order = sorted;
	}
	return order;
}

static void save_cover(const struct cover *cover, struct spill *spill)
{
	spill_put(spill, cover->measure);
	spill_put(spill, cover->level.low);
	spill_put(spill, zigzag(cover->level.high));
}

static void write_run(struct cell_log *log)
{
	SCOPED(free) uint32_t *order = order_by_bucket(log);
	struct spill *spill = &log->spill;
	int64_t bucket = entry_at(log, order[0])[1];

	*VECTOR_PUSH(&log->runs) = (struct spilled_run){ spill_size(spill), bucket };
	for (size_t i = 0; i < log->count; i++) {
		int64_t *entry = entry_at(log, order[i]), *cell = entry + 1;

		spill->at =
			spill_encode(spill_encode(spill_reserve(spill, 2), *entry), *cell - bucket);
		bucket = *cell;
		if (is_cell(entry)) {
			cell_add_sums(&log->grand_total, cell, log->layout);
			cell_save(cell, log->layout, spill);
		} else {
			save_cover(&log->covers.at[cell[1]], spill);
		}
	}
	spill_put(spill, ENTRY_END_OF_RUN);
	memset(log->entries, 0, log->count * entry_words(log) * sizeof(int64_t));
	log->count = log->covers.count = log->additions = 0;
}

void cell_log_spill(struct cell_log *log, size_t least)
{
	size_t size = entry_words(log) * sizeof(int64_t);
	size_t capacity = MAX(log->memory / size, least + 2);

	if (log->count)
		write_run(log);
	if (capacity > log->capacity) {
		free(log->entries);
		log->entries = xcalloc(capacity, size);
		log->capacity = capacity;
	}
}

void cell_log_finish(struct cell_log *log)
{
	if (log->count)
		write_run(log);
	free(TAKE(log->entries));
	log->capacity = 0;
}
