#include "analyzer/timeline/timeline.h"

/* A reader decodes whole blocks, so these are short in the tracks that have few entries. */
#define DENSE_BLOCK_ENTRIES 2048
#define SPARSE_BLOCK_ENTRIES 512
#define CHUNK_ENTRIES 32768
#define SLOT_BITS 7

/* Those after an entry's start and end. */
#define WORDS (sizeof(struct entry) / sizeof(uint64_t) - 2)

/*
 * An entry is stored as its difference from the last one in its slot, which mostly is the same
 * thread's in the same state. Each block starts afresh, so reading can start there.
 */
struct coder {
	int64_t end;
	union slot {
		struct entry entry;
		uint64_t words[2 + WORDS];
	} slots[1 << SLOT_BITS];
};

struct track {
	struct spill bytes;
	struct coder coder;
	size_t block_entries, room; /* the latter in the last block */
	/* No earlier block has a later `end`, and once finished, no later one an earlier `start`.
	 */
	VECTOR(struct block {
		int64_t start;
		int64_t end;
		uint64_t offset;
	})
	blocks;
};

struct timeline *timeline_create(const struct recording *recording)
{
	struct timeline *timeline = NEW(struct timeline);

	timeline->recording = recording;
	timeline->is_tiny = spill_is_early();
	for (size_t i = 0; i < TRACKS; i++) {
		timeline->tracks[i] = NEW(struct track);
		timeline->tracks[i]->block_entries = timeline->is_tiny ? 3
						     : i == FAR_END_TRACK + 1
							     ? DENSE_BLOCK_ENTRIES
							     : SPARSE_BLOCK_ENTRIES;
		spill_init(&timeline->tracks[i]->bytes);
	}
	return timeline;
}

void timeline_destroy(struct timeline *timeline)
{
	for (size_t i = 0; i < TRACKS; i++) {
		spill_deinit(&timeline->tracks[i]->bytes);
		free(timeline->tracks[i]->blocks.at);
		free(timeline->tracks[i]);
	}
	free(timeline->chunk_ends.at);
	free(timeline->gaps.at);
	free(timeline->suspends.at);
	free(timeline);
}

/* The first after those two is for up to half a millisecond, and each next for 16 times that. */
static size_t track_for(const struct timeline *timeline, const struct entry *entry)
{
	if (entry->kind >= ENTRY_BIRTH ||
	    (entry->kind == ENTRY_STAY && !entry->state && entry->start == timeline->first_record))
		return LIFE_TRACK;

	if (entry->kind == ENTRY_FAR_END)
		return FAR_END_TRACK;

	size_t bits = 64 - __builtin_clzll((timeline->now - entry->start) >> 15 | 1);

	return MIN(FAR_END_TRACK + (bits + 3) / 4, TRACKS - 1);
}

/*
 * An entry starts with one word, which has its slot, a bit for each word that has changed, and its
 * two times if those are short enough.
 */
#define SLOT_SHIFT (64 - SLOT_BITS)
#define TIME_BITS ((SLOT_SHIFT - WORDS) / 2)
#define TIME_MASK ((1U << TIME_BITS) - 1)
#define CHANGED_SHIFT (2 * TIME_BITS)

ALWAYS_INLINE void encode(struct track *track, const struct entry *entry)
{
	uint64_t kind = entry->kind * 8U + entry->state;
	uint64_t slot = map_hash(0, MAP_KEY(kind << 32 | (uint32_t)entry->who.pid,
					    (uintptr_t)entry->who.comm)) >>
			SLOT_SHIFT;
	uint64_t *last = track->coder.slots[slot].words + 2;
	const char *words = (const char *)entry + 2 * sizeof(uint64_t);
	uint64_t step = zigzag(entry->end - track->coder.end), length = entry->end - entry->start;
	uint8_t *head = spill_reserve(&track->bytes, 3 + WORDS), *to = head + sizeof(uint64_t);
	uint64_t changed = 0;

#pragma GCC unroll 16
	for (size_t i = WORDS; i--;)
		changed = 2 * changed + (load_u64(words + 8 * i, HOST_IS_BIG_ENDIAN) != last[i]);
	if (MAX(step, length) >= TIME_MASK) {
		to = spill_encode(spill_encode(to, step), length);
		step = length = TIME_MASK;
	}
	store_u64(head, slot << SLOT_SHIFT | changed << CHANGED_SHIFT | step << TIME_BITS | length,
		  HOST_IS_BIG_ENDIAN);
	for (; changed; changed &= changed - 1) {
		size_t i = __builtin_ctzll(changed);
		uint64_t word = load_u64(words + 8 * i, HOST_IS_BIG_ENDIAN);

		to = spill_encode(to, zigzag((int64_t)(word - last[i])));
		last[i] = word;
	}
	track->bytes.at = to;
	track->coder.end = entry->end;
}

ALWAYS_INLINE const struct entry *decode(struct spill_reader *bytes, struct coder *coder)
{
	const uint8_t *from = spill_peek(bytes, 3 + WORDS);
	uint64_t head = load_u64(from, HOST_IS_BIG_ENDIAN);
	uint64_t step = head >> TIME_BITS & TIME_MASK, length = head & TIME_MASK;
	union slot *slot = &coder->slots[head >> SLOT_SHIFT];

	from += sizeof(head);
	if (length == TIME_MASK) {
		step = spill_decode(&from);
		length = spill_decode(&from);
	}
	slot->entry.end = coder->end += unzigzag(step);
	slot->entry.start = coder->end - (int64_t)length;
	for (uint64_t changed = head >> CHANGED_SHIFT & ((1U << WORDS) - 1); changed;
	     changed &= changed - 1)
		slot->words[2 + __builtin_ctzll(changed)] += unzigzag(spill_decode(&from));
	bytes->at = from;
	return &slot->entry;
}

static void put(struct timeline *timeline, const struct entry *entry)
{
	timeline->now = MAX(timeline->now, entry->end);

	struct track *track = timeline->tracks[track_for(timeline, entry)];

	if (!track->room) {
		track->room = track->block_entries;
		memset(&track->coder, 0, sizeof(track->coder));
		/* Room that is not used costs no memory, while the holes that small steps leave do.
		 */
		if (track->blocks.count == track->blocks.capacity)
			VECTOR_RESERVE(&track->blocks, MIN(8 * track->blocks.count, 1 << 17));
		*VECTOR_PUSH(&track->blocks) =
			(struct block){ entry->start, .offset = spill_size(&track->bytes) };
	}

	struct block *block = &track->blocks.at[track->blocks.count - 1];

	timeline->kinds |= 1U << entry->kind;
	if (1U << entry->kind & LABEL_KIND_BITS)
		timeline->has_code[entry->who.pid % COUNT_OF(timeline->has_code)] = true;
	track->room--;
	block->start = MIN(block->start, entry->start);
	block->end = timeline->now;
	encode(track, entry);
	/* Each thread has a stay in every chunk, which must not be most of that chunk's entries. */
	if (++timeline->chunk_count >=
	    (timeline->is_tiny ? 2 : CHUNK_ENTRIES) + 2 * timeline->threads->count) {
		*VECTOR_PUSH(&timeline->chunk_ends) = timeline->now;
		timeline->chunk_count = 0;
	}
}

void timeline_flush(struct timeline *timeline)
{
	for (const struct entry *entry = timeline->pending;
	     entry < timeline->pending + timeline->pending_count; entry++) {
		if (entry->start < entry->end || entry->kind == ENTRY_EXIT)
			put(timeline, entry);
	}
	memset(timeline->pending, 0, sizeof(timeline->pending));
	timeline->pending_count = 0;
}

void timeline_finish(struct timeline *timeline)
{
	timeline_flush(timeline);
	for (size_t i = 0; i < TRACKS; i++) {
		struct block *blocks = timeline->tracks[i]->blocks.at;

		for (size_t next = timeline->tracks[i]->blocks.count; next-- > 1;)
			blocks[next - 1].start = MIN(blocks[next - 1].start, blocks[next].start);
	}
}

int64_t timeline_chunk_end(const struct timeline *timeline, int64_t time)
{
	size_t index =
		COUNT_BEFORE(timeline->chunk_ends.at, timeline->chunk_ends.count, *item <= time);

	return index < timeline->chunk_ends.count ? timeline->chunk_ends.at[index] : INT64_MAX;
}

struct track_reader {
	const struct entry *head; /* the next to hand on */
	const struct track *track;
	const struct block *next_block, *end_block;
	size_t left; /* in the block at hand */
	struct spill_reader *bytes;
	struct coder coder;
};

/* False if the track has no further entry that overlaps TIME. */
ALWAYS_INLINE bool advance(struct track_reader *reader, struct time_range time)
{
	do {
		if (!reader->left) {
			if (reader->next_block == reader->end_block ||
			    reader->next_block->start >= time.end)
				return false;
			reader->left = reader->track->block_entries;
			if (++reader->next_block == reader->end_block)
				reader->left -= reader->track->room;
			memset(&reader->coder, 0, sizeof(reader->coder));
		}
		reader->left--;
		reader->head = decode(reader->bytes, &reader->coder);
	} while (reader->head->end <= time.start || reader->head->start >= time.end);
	return !reader->bytes->failure;
}

struct error *timeline_read(const struct timeline *timeline, struct time_range time,
			    unsigned int tracks, entry_handler *take, void *owner)
{
	struct track_reader *readers[TRACKS];
	struct error *error = NULL;
	size_t count = 0, open = 0; /* Those before `open` have a head. */

	for (size_t i = 0; i < TRACKS; i++) {
		const struct track *track = timeline->tracks[i];
		size_t first = VECTOR_FIRST_ENDING_AFTER(&track->blocks, time.start);

		if (!(tracks >> i & 1) || first == track->blocks.count)
			continue;

		struct track_reader *reader = readers[count++] = NEW(struct track_reader);

		reader->track = track;
		reader->next_block = track->blocks.at + first;
		reader->end_block = track->blocks.at + track->blocks.count;
		reader->bytes = spill_reader_create(&track->bytes, reader->next_block->offset);
		if (advance(reader, time)) {
			readers[count - 1] = readers[open];
			readers[open++] = reader;
		}
	}
	for (bool goes_on = true; open && goes_on;) {
		size_t next = 0;
		int64_t rival = INT64_MAX; /* the earliest end in the other tracks */

		for (size_t i = 1; i < open; i++) {
			int64_t end = readers[i]->head->end, least = readers[next]->head->end;

			rival = MIN(rival, MAX(end, least));
			next = end < least ? i : next;
		}

		struct track_reader *reader = readers[next];
		bool has_head;

		do {
			goes_on = take(owner, reader->head);
			has_head = advance(reader, time);
		} while (goes_on && has_head && reader->head->end < rival);
		if (!has_head) {
			readers[next] = readers[--open];
			readers[open] = reader;
		}
	}
	for (size_t i = 0; i < count; i++) {
		error = error ?: spill_reader_error(readers[i]->bytes);
		free(readers[i]->bytes);
		free(readers[i]);
	}
	return error;
}
