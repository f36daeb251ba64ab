#include "analyzer/tally/cell_merge.h"

#include "util/heap.h"
#include "util/map.h"

/* A run, and the head of its next entry. It has no reader, and takes no memory, before its turn. */
struct run_cursor {
	int64_t bucket;
	uint64_t tag;
	const struct spilled_run *run;
	struct spill_reader *reader;
};

#define IS_EARLIER(a, b) ((a).bucket < (b).bucket)
DEFINE_HEAP(run_heap, struct run_cursor, IS_EARLIER)

/* Equal covers, such as the overlapping spans of one name, are kept once. */
struct open_cover {
	struct cover cover;
	int64_t count;
};

#define COVER_KEY(cover)                                                               \
	MAP_KEY((uint64_t)(cover)->group << 32 | (cover)->measure, (cover)->level.low, \
		(uint64_t)(cover)->level.high)

struct cell_merge {
	struct merge_plan plan;
	const struct cell_layout *layout;
	struct run_cursor *runs; /* a heap */
	size_t run_count;
	VECTOR(struct open_cover) covers;
	struct map cover_indexes;

	struct merged_bucket bucket;
	int64_t *spare_cell;
	/* A bit for each rank that has a cell, and a bit for each word of those that is not 0. */
	uint64_t *used, *used_words;
	struct error *failure;
};

struct cell_merge *cell_merge_create(const struct merge_plan *plan)
{
	struct cell_merge *merge = NEW(struct cell_merge);
	const struct cell_log *log = plan->log;

	merge->plan = *plan;
	merge->layout = log->layout;
	merge->runs = xcalloc(log->runs.count, sizeof(*merge->runs));
	VECTOR_EACH(run, &log->runs)
		merge->runs[merge->run_count++] =
			(struct run_cursor){ .bucket = run->first_bucket, .run = run };
	run_heap_build(merge->runs, merge->run_count);
	map_init(&merge->cover_indexes, 3, sizeof(size_t));
	merge->bucket.cells = xcalloc(plan->group_count, log->layout->words * sizeof(int64_t));
	merge->bucket.cell_words = log->layout->words;
	merge->spare_cell = xcalloc(log->layout->words, sizeof(int64_t));
	merge->bucket.ranks = xcalloc(plan->group_count, sizeof(uint32_t));
	merge->used = xcalloc(plan->group_count / 64 + 1, sizeof(uint64_t));
	merge->used_words = xcalloc(plan->group_count / 64 / 64 + 1, sizeof(uint64_t));
	return merge;
}

static void clear_bucket(struct cell_merge *merge)
{
	for (size_t i = 0; i < merge->bucket.count; i++)
		cell_clear(merged_cell(&merge->bucket, merge->bucket.ranks[i]), merge->layout);
	merge->bucket.count = 0;
	merge->bucket.lost = 0;
}

void cell_merge_destroy(struct cell_merge *merge)
{
	clear_bucket(merge);
	for (size_t i = 0; i < merge->run_count; i++)
		free(merge->runs[i].reader);
	free(merge->runs);
	free(merge->covers.at);
	map_deinit(&merge->cover_indexes);
	free(merge->bucket.cells);
	free(merge->spare_cell);
	free(merge->bucket.ranks);
	free(merge->used);
	free(merge->used_words);
	error_destroy(merge->failure);
	free(merge);
}

/* Returns whether the rank had a cell in this bucket already. */
static inline bool mark_used(struct cell_merge *merge, uint32_t rank)
{
	bool was_used = merge->used[rank / 64] >> rank % 64 & 1;

	merge->used[rank / 64] |= 1ULL << rank % 64;
	merge->used_words[rank / 64 / 64] |= 1ULL << rank / 64 % 64;
	return was_used;
}

/* Turns the marks into the bucket's list of ranks, and clears them. */
static void list_used(struct cell_merge *merge)
{
	size_t count = 0;

	for (size_t i = 0; i <= merge->plan.group_count / 64 / 64; i++) {
		for (uint64_t words = merge->used_words[i]; words; words &= words - 1) {
			size_t word = i * 64 + __builtin_ctzll(words);

			for (uint64_t bits = merge->used[word]; bits; bits &= bits - 1)
				merge->bucket.ranks[count++] = word * 64 + __builtin_ctzll(bits);
			merge->used[word] = 0;
		}
		merge->used_words[i] = 0;
	}
	merge->bucket.count = count;
}

static inline void take_cell(struct cell_merge *merge, uint32_t group, struct spill_reader *reader)
{
	uint32_t rank = merge->plan.ranks[group];

	if (group != LOST_GROUP && !mark_used(merge, rank)) {
		cell_load(merged_cell(&merge->bucket, rank), merge->layout, reader);
		return;
	}
	cell_load(merge->spare_cell, merge->layout, reader);
	if (group == LOST_GROUP)
		merge->bucket.lost += merge->spare_cell[LOST_SLOT];
	else
		cell_add_cell(merged_cell(&merge->bucket, rank), merge->spare_cell, merge->layout);
	cell_clear(merge->spare_cell, merge->layout);
}

static void take_cover(struct cell_merge *merge, uint32_t group, struct spill_reader *reader,
		       int change)
{
	struct cover cover = { .group = group, .measure = spill_get(reader) };
	bool was_there;

	cover.level.low = spill_get(reader);
	cover.level.high = unzigzag(spill_get(reader));

	size_t *index = map_claim(&merge->cover_indexes, COVER_KEY(&cover), &was_there);

	if (!was_there) {
		*index = merge->covers.count;
		*VECTOR_PUSH(&merge->covers) = (struct open_cover){ cover };
	}

	struct open_cover *open = &merge->covers.at[*index];

	open->count += change;
	if (open->count)
		return;
	*open = merge->covers.at[--merge->covers.count];
	*(size_t *)map_find(&merge->cover_indexes, COVER_KEY(&open->cover)) = *index;
	map_remove(&merge->cover_indexes, index);
}

static inline void read_head(struct run_cursor *cursor)
{
	cursor->tag = spill_get(cursor->reader);
	if (cursor->tag != ENTRY_END_OF_RUN)
		cursor->bucket += (int64_t)spill_get(cursor->reader);
}

/* Takes the earliest run's entries up to bucket LAST. */
static void take_entries(struct cell_merge *merge, int64_t last)
{
	struct run_cursor cursor = merge->runs[0];

	if (!cursor.reader) {
		cursor.reader = spill_reader_create(&merge->plan.log->spill, cursor.run->offset);
		read_head(&cursor);
	}
	for (; cursor.tag != ENTRY_END_OF_RUN && cursor.bucket <= last; read_head(&cursor)) {
		uint32_t group = cursor.tag >> ENTRY_KIND_BITS;
		enum entry_kind kind = cursor.tag % (1 << ENTRY_KIND_BITS);

		if (kind == ENTRY_CELL)
			take_cell(merge, group, cursor.reader);
		else
			take_cover(merge, group, cursor.reader,
				   kind == ENTRY_COVER_BEGINS ? 1 : -1);
	}
	if (cursor.reader->failure && !merge->failure)
		merge->failure = spill_reader_error(cursor.reader);
	if (cursor.tag == ENTRY_END_OF_RUN) {
		free(cursor.reader);
		run_heap_pop(merge->runs, merge->run_count--);
	} else {
		run_heap_replace_top(merge->runs, merge->run_count, cursor);
	}
}

static void add_covers(struct cell_merge *merge)
{
	VECTOR_EACH(open, &merge->covers) {
		const struct cover *cover = &open->cover;
		uint32_t rank = merge->plan.ranks[cover->group];
		int64_t duration;

		if (__builtin_mul_overflow(open->count, merge->plan.interval, &duration))
			duration = SUM_OVERFLOWED;
		if (cover->group == LOST_GROUP) {
			merge->bucket.lost += duration;
			continue;
		}
		mark_used(merge, rank);
		cell_add_time(merged_cell(&merge->bucket, rank),
			      &merge->layout->slots[cover->measure], cover->level, duration);
	}
}

const struct merged_bucket *cell_merge_next(struct cell_merge *merge)
{
	clear_bucket(merge);
	if (!merge->run_count || merge->failure)
		return NULL;

	int64_t folded = merge->plan.folded_bucket;
	int64_t number = merge->covers.count ? merge->bucket.number + 1 : merge->runs[0].bucket;
	int64_t last = number + (number + 1 == folded);

	merge->bucket.number = last - (last == folded);
	while (merge->run_count && merge->runs[0].bucket <= last)
		take_entries(merge, last);
	add_covers(merge);
	list_used(merge);
	return merge->failure ? NULL : &merge->bucket;
}

void cell_merge_take(struct cell_merge *merge, uint32_t rank, int64_t *to)
{
	int64_t *cell = merged_cell(&merge->bucket, rank);

	memcpy(to, cell, merge->layout->words * sizeof(*cell));
	for (size_t i = 0; i < merge->layout->sketch_count; i++)
		cell[merge->layout->sketches[i]] = 0;
}

struct error *cell_merge_error(struct cell_merge *merge)
{
	return TAKE(merge->failure);
}
