/* Walks pages of the ring buffer, checking every length, and decodes their records. */
#ifndef FORMATS_INPUT_RING_PAGES_H
#define FORMATS_INPUT_RING_PAGES_H

#include "formats/input/binary/decoder.h"
#include "formats/input/ring/ring.h"
#include "util/bytes.h"
#include "util/number.h"

static inline uint64_t page_commit(const struct page_layout *layout, const uint8_t *page)
{
	return load_unsigned(page + 8, layout->long_size, layout->big_endian);
}

/*
 * A record may be this much earlier than the one before it, and then gets that record's time. A
 * larger step back is damage.
 */
#define BACKWARDS_MAX (100 * NS_PER_MS)

static inline void loss_add(struct loss *loss, struct loss more)
{
	if (more.happened) {
		bool counted = more.events && (!loss->happened || loss->events);

		*loss = (struct loss){ true, counted ? loss->events + more.events : 0 };
	}
}

/* What some consecutive pages of one buffer hold. */
struct pages {
	struct batch batch; /* with the gaps that lie between two of these records */
	VECTOR(uint64_t) gap_losses; /* the events lost in each of those */
	struct loss before, after; /* with no record between them, only `after` is used */
	uint64_t records, held_still;
	uint64_t copies; /* those of the records that were left out */
	VECTOR(uint16_t) ids; /* only in a survey of them */
	int64_t first, last;
	/* If the first page is full: the time of its last record, and of the next page if any. */
	int64_t first_page_end, second_page_start;
	bool flagged; /* a page said that events were lost */
	const char *damage; /* what is wrong with the first damaged page */
	size_t damage_offset;
};

/* Forgets what PAGES held, and keeps its memory. */
void pages_reset(struct pages *pages);
/* Resets PAGES, and counts all that they held as lost to damage. */
void pages_discard(struct pages *pages, const char *why);
void pages_deinit(struct pages *pages);
/* The time in a page's header; negative if that is no time. */
int64_t page_time(const struct ring *ring, const uint8_t *page);
/* AREA tells BYTES from all others of the ring, as in a struct record_place. */
void pages_decode(struct pages *pages, const struct ring *ring, const struct ring_buffer *buffer,
		  struct decoder *decoder, const uint8_t *bytes, size_t size, uint64_t area);
/* Hands on each record undecoded. PAGES carries a loss and the time from one call to the next. */
void pages_visit(struct pages *pages, const struct ring *ring, size_t page_size,
		 const uint8_t *bytes, size_t size,
		 void (*visit)(void *owner, const struct raw_record *record), void *owner);

#endif
