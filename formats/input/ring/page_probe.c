#include "formats/input/ring/page_probe.h"

#include "formats/input/ring/pages.h"
#include "util/bytes.h"
#include "util/text.h"

struct error *ring_add_clock(struct ring *ring, const char *clock)
{
	struct recording *recording = ring->recording;
	SCOPED(free) char *other = TAKE(recording->clock);
	SCOPED(error) struct error *error = recording_set_clock(recording, clock, strlen(clock));

	if (error && !ring->correction.multiplier)
		return TAKE(error);
	if (!recording->clock)
		recording->clock = TAKE(other);
	else if (other && !text_equal(other, recording->clock))
		notes_add(
			&recording->warnings,
			"its instances are on different clocks, %s and %s, so their times may not "
			"line up",
			other, recording->clock);
	return NULL;
}

bool page_peek(const struct source *source, uint64_t offset, const struct page_layout *layout,
	       uint64_t *stamp)
{
	uint8_t header[16];
	SCOPED(error) struct error *error = source_read(source, offset, header, sizeof(header));

	if (error)
		return false;

	uint64_t commit = page_commit(layout, header);
	uint32_t length = commit & ~(COMMIT_LOST | COMMIT_LOST_COUNTED);

	*stamp = load_u64(header, layout->big_endian);
	/* The flag for lost events is an int, so the kernel extends its sign. */
	return length && length % 4 == 0 && length <= layout->page_size - layout->data_offset &&
	       (commit >> 32 == 0 || (commit >> 32 == UINT32_MAX && commit & COMMIT_LOST));
}
