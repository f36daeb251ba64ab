#include "formats/input/ring/pages.h"

#include "formats/input/io/copies.h"
#include "util/bytes.h"
#include "util/uint128.h"

#define STAMP_BITS 59
#define SKIM_BYTES_MAX 4096
#define SKIM_MAX (SKIM_BYTES_MAX / (4 + COMMON_SIZE))

struct walk {
	struct pages *pages;
	const struct ring *ring;
	struct decoder *decoder;
	struct event origin;
	/* These are set only where instances may hold the same records. */
	const struct request *comparing;
	const uint8_t *start;
	uint64_t area;
	unsigned int instance;
	void (*visit)(void *owner, const struct raw_record *record); /* in place of the decoder */
	void *owner;
	uint16_t listed_ids[64]; /* each ID plus 1, by its low bits */
	bool passed_over[TYPES_MAX]; /* the types of the records that were not decoded */
};

void pages_reset(struct pages *pages)
{
	*pages = (struct pages){
		.batch = { .at = pages->batch.at, .capacity = pages->batch.capacity },
		.gap_losses = pages->gap_losses,
		.ids = pages->ids,
	};
	pages->gap_losses.count = pages->ids.count = 0;
}

void pages_discard(struct pages *pages, const char *why)
{
	pages_reset(pages);
	pages->after.happened = true;
	pages->damage = why;
}

void pages_deinit(struct pages *pages)
{
	free(pages->batch.at);
	free(pages->gap_losses.at);
	free(pages->ids.at);
}

/* Negative if the result is no time. */
static inline int64_t corrected(const struct time_correction *correction, uint64_t stamp)
{
	if (correction->multiplier) {
		struct uint128 ns = uint128_shift_right(
			uint128_multiply(stamp, correction->multiplier), correction->shift);

		stamp = ns.high ? UINT64_MAX : ns.low;
	}
	return stamp > TIME_MAX || (int64_t)stamp > TIME_MAX - correction->offset
		       ? -1
		       : (int64_t)stamp + correction->offset;
}

int64_t page_time(const struct ring *ring, const uint8_t *page)
{
	return corrected(&ring->correction, load_u64(page, ring->layout.big_endian));
}

/* The first record, one after a loss, or one whose time is off. Returns what is wrong, or NULL. */
static const char *prepare_odd_record(struct walk *walk, int64_t *time)
{
	struct pages *pages = walk->pages;

	if (*time < 0)
		return "a record's time is out of range";
	if (*time < pages->last - BACKWARDS_MAX)
		return "its time runs backwards";
	if (*time < pages->last) {
		*time = pages->last;
		pages->held_still++;
	}
	if (!pages->records) {
		pages->first = pages->last = *time;
		loss_add(&pages->before, pages->after);
	} else if (pages->after.happened) {
		struct event *gap = batch_add(&pages->batch, &walk->origin, EVENT_GAP);

		gap->time = pages->last;
		gap->gap.end = pages->last = *time;
		*VECTOR_PUSH(&pages->gap_losses) = pages->after.events;
	}
	pages->after = (struct loss){ 0 };
	return NULL;
}

struct header {
	uint32_t type, delta;
};

ALWAYS_INLINE struct header load_header(const uint8_t *at, bool big_endian)
{
	uint32_t word = load_u32(at, big_endian);

	return big_endian ? (struct header){ word >> DELTA_BITS, word & ((1U << DELTA_BITS) - 1) }
			  : (struct header){ word & 31, word >> 5 };
}

/* How far a run of records has got. */
struct skimmed {
	uint32_t bytes, records;
	int64_t time;
};

/* How far the short records from START get before the one at STOP. */
ALWAYS_INLINE struct skimmed skimmed_before(const uint8_t *start, const uint8_t *stop, int64_t time,
					    bool big_endian)
{
	struct skimmed done = { .time = time };

	for (; start + done.bytes < stop; done.records++) {
		struct header header = load_header(start + done.bytes, big_endian);

		done.bytes += 4 + 4 * header.type;
		done.time += header.delta;
	}
	return done;
}

/*
 * Takes short records, which are nearly all, from START on, and stops before any that needs a
 * second look. It lists the wanted ones first and decodes them afterwards, because a processor
 * cannot guess which records are wanted.
 */
ALWAYS_INLINE struct skimmed skim(struct walk *walk, const uint8_t *start, size_t size,
				  int64_t start_time, bool big_endian)
{
	const uint8_t *unwanted = decoder_unwanted(walk->decoder), *at = start;
	const uint8_t *end = start + MIN(size, SKIM_BYTES_MAX);
	struct listed_record wanted[SKIM_MAX], *next = wanted;
	bool *passed_over = walk->passed_over;
	int64_t time = start_time;
	uint32_t records = 0;

	for (size_t left = end - at; left >= 4; records++) {
		struct header header = load_header(at, big_endian);
		size_t length = 4 * (size_t)header.type;

		if (header.type - COMMON_SIZE / 4 >= RECORD_PADDING - COMMON_SIZE / 4 ||
		    __builtin_sub_overflow(left - 4, length, &left))
			break;
		at += 4;

		uint8_t type = unwanted[load_u16(at, big_endian)];

		time += header.delta;
		passed_over[type] = true;
		next->data = at;
		next->size = length;
		next->time = time;
		next = type ? next : next + 1;
		at += length;
	}

	size_t sound = decoder_decode_listed(walk->decoder, wanted, next - wanted, walk->origin.cpu,
					     &walk->pages->batch);

	if (wanted + sound < next)
		return skimmed_before(start, wanted[sound].data - 4, start_time, big_endian);
	return (struct skimmed){ at - start, records, time };
}

/* Whether the records after STAMP can be skimmed, with no check of their times. */
static bool is_steady(const struct walk *walk, uint64_t stamp)
{
	const struct pages *pages = walk->pages;
	int64_t time = corrected(&walk->ring->correction, stamp);

	return pages->records && !pages->after.happened && !walk->comparing && !walk->visit &&
	       !walk->ring->correction.multiplier && time >= pages->last &&
	       time < TIME_MAX - ((int64_t)SKIM_MAX << DELTA_BITS);
}

static void list_id(struct walk *walk, uint16_t id)
{
	uint16_t *listed = &walk->listed_ids[id % COUNT_OF(walk->listed_ids)];

	if (*listed != id + 1)
		*VECTOR_PUSH(&walk->pages->ids) = id;
	*listed = id + 1;
}

/* Surveys the record at DATA, or leaves it out as a copy. False if it has to be decoded. */
static bool compare_record(struct walk *walk, const uint8_t *data, size_t size)
{
	const struct request *request = walk->comparing;
	struct record_place place = { walk->area, data - walk->start };

	if (size < COMMON_SIZE)
		return false;
	if (request->survey == SURVEY_OF_IDS) {
		list_id(walk, load_u16(data, walk->ring->layout.big_endian));
	} else if (request->survey == SURVEY_OF_COPIES) {
		struct event *event = decoder_survey(walk->decoder, data, size, &walk->origin,
						     &walk->pages->batch);

		event->surveyed.instance = walk->instance;
		event->surveyed.area = place.area;
		event->surveyed.offset = place.offset;
	} else if (copies_hold(request->copies, place)) {
		walk->pages->copies++;
	} else {
		return false;
	}
	return true;
}

/* Returns what is wrong, or NULL. Inlined for each byte order, since all the time goes here. */
ALWAYS_INLINE const char *walk_records(struct walk *walk, const uint8_t *at, size_t left,
				       uint64_t stamp, bool big_endian)
{
	static const char overrun[] = "a record overruns its page";
	struct pages *pages = walk->pages;

	for (size_t size; left; at += size, left -= size) {
		if (is_steady(walk, stamp)) {
			int64_t time = corrected(&walk->ring->correction, stamp);
			struct skimmed done = skim(walk, at, left, time, big_endian);

			size = done.bytes;
			stamp += done.time - time;
			pages->records += done.records;
			if (done.records) {
				pages->last = done.time;
				continue;
			}
		}
		if (left < 4)
			return overrun;

		uint32_t type = load_header(at, big_endian).type,
			 delta = load_header(at, big_endian).delta;
		size_t header = 4;

		size = 4 + 4 * type;
		if (type == RECORD_LONG || type >= RECORD_PADDING) {
			if (type == RECORD_PADDING && !delta)
				return NULL;
			if (left < 8)
				return overrun;

			uint64_t next = load_u32(at + 4, big_endian);

			if (type >= RECORD_TIME_EXTEND) {
				if (type == RECORD_TIME_STAMP)
					stamp = stamp >> STAMP_BITS << STAMP_BITS;
				stamp += next << DELTA_BITS | delta;
				size = 8;
				continue;
			}
			if (next < 4 || next > left - 4)
				return overrun;
			header = 8;
			size = MIN(4 + ((next + 3) & ~3ULL), left);
			if (type == RECORD_PADDING) {
				stamp += delta;
				continue;
			}
		}
		if (size > left)
			return overrun;
		stamp += delta;

		int64_t time = corrected(&walk->ring->correction, stamp);
		struct loss loss = pages->after;

		if (time < pages->last || !pages->records || pages->after.happened) {
			const char *wrong = prepare_odd_record(walk, &time);

			if (wrong)
				return wrong;
		}
		walk->origin.time = time;
		walk->origin.context = record_context(at + header, size - header);
		if (walk->visit)
			walk->visit(walk->owner, &(struct raw_record){ at + header, size - header,
								       stamp, time, loss });
		else if (!(walk->comparing && compare_record(walk, at + header, size - header)) &&
			 !decoder_decode(walk->decoder, at + header, size - header, &walk->origin,
					 &pages->batch))
			return "a record does not fit its format";
		pages->last = time;
		pages->records++;
	}
	return NULL;
}

/* SIZE is below PAGE_SIZE if the file ends inside this page. Returns what is wrong, or NULL. */
static const char *walk_page(struct walk *walk, const uint8_t *page, size_t size, size_t page_size)
{
	static const char cut[] = "its data ends inside a page";
	const struct page_layout *layout = &walk->ring->layout;

	if (size < layout->data_offset)
		return cut;

	uint64_t stamp = load_u64(page, layout->big_endian);
	uint32_t commit = page_commit(layout, page);
	size_t length = commit & COMMIT_LENGTH, room = size - layout->data_offset;
	const uint8_t *data = page + layout->data_offset;

	if (length > page_size - layout->data_offset ||
	    commit & ~(COMMIT_LENGTH | COMMIT_LOST | COMMIT_LOST_COUNTED))
		return "a page's length is impossible";
	if (!stamp && !commit)
		return "a page is blank";
	if (commit & COMMIT_LOST) {
		struct loss loss = { true };

		if (commit & COMMIT_LOST_COUNTED && length + layout->long_size <= room)
			loss.events =
				load_unsigned(data + length, layout->long_size, layout->big_endian);
		loss_add(&walk->pages->after, loss);
		walk->pages->flagged = true;
	}

	const char *wrong = layout->big_endian
				    ? walk_records(walk, data, MIN(length, room), stamp, true)
				    : walk_records(walk, data, MIN(length, room), stamp, false);

	return length > room ? cut : wrong;
}

/* A time that has leapt ahead would otherwise make every good page after it look damaged. */
static bool leaps_ahead(const struct walk *walk, const struct pages *before,
			const uint8_t *next_page)
{
	int64_t next = page_time(walk->ring, next_page);

	return before->records && next >= before->last && next < walk->pages->last - BACKWARDS_MAX;
}

static bool is_full(const struct page_layout *layout, const uint8_t *page, size_t page_size)
{
	const size_t large_record = 128;
	size_t length = page_commit(layout, page) & COMMIT_LENGTH;

	return layout->data_offset + length + large_record > page_size;
}

/* Takes back all that was added since BEFORE. */
static void roll_back(struct pages *pages, struct pages before)
{
	before.batch.at = pages->batch.at;
	before.batch.capacity = pages->batch.capacity;
	before.gap_losses.at = pages->gap_losses.at;
	before.gap_losses.capacity = pages->gap_losses.capacity;
	before.ids = pages->ids;
	*pages = before;
}

void pages_decode(struct pages *pages, const struct ring *ring, const struct ring_buffer *buffer,
		  struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t area)
{
	const struct request *request = decoder_request(decoder);
	struct walk walk = { pages,
			     ring,
			     decoder,
			     { .cpu = buffer->cpu },
			     .start = bytes,
			     .area = area,
			     .instance = buffer->instance };
	size_t page_size = buffer->page_size;

	if (request->copies || request->survey == SURVEY_OF_IDS ||
	    request->survey == SURVEY_OF_COPIES)
		walk.comparing = request;
	decoder_set_instance(decoder, buffer->instance, &buffer->boot);
	for (size_t at = 0; at < size; at += page_size) {
		struct pages before = *pages;
		const char *wrong =
			walk_page(&walk, bytes + at, MIN(size - at, page_size), page_size);

		if (size - at >= page_size + 8 &&
		    leaps_ahead(&walk, &before, bytes + at + page_size)) {
			roll_back(pages, before);
			wrong = "a page's time lies ahead of the next page's";
		}
		if (!wrong && !at && is_full(&ring->layout, bytes, page_size)) {
			pages->first_page_end = pages->last;
			if (size >= page_size + 8)
				pages->second_page_start = page_time(ring, bytes + page_size);
		}
		if (!wrong)
			continue;
		loss_add(&pages->after, (struct loss){ true });
		if (!pages->damage) {
			pages->damage = wrong;
			pages->damage_offset = at;
		}
	}
	walk.passed_over[EVENT_RECORD] = pages->records;
	for (unsigned int type = EVENT_RECORD; type < TYPES_MAX; type++) {
		if (walk.passed_over[type])
			type_set_add(&pages->batch.present, type);
	}
}

void pages_visit(struct pages *pages, const struct ring *ring, size_t page_size,
		 const uint8_t *bytes, size_t size,
		 void (*visit)(void *owner, const struct raw_record *record), void *owner)
{
	struct walk walk = { pages, ring, .visit = visit, .owner = owner };

	pages->batch.count = pages->gap_losses.count = 0;
	for (size_t at = 0; at < size; at += page_size) {
		if (walk_page(&walk, bytes + at, MIN(size - at, page_size), page_size))
			loss_add(&pages->after, (struct loss){ true });
	}
}
