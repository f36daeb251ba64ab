/* What the formats that hold pages have in common when they are opened. */
#ifndef FORMATS_INPUT_RING_PAGE_PROBE_H
#define FORMATS_INPUT_RING_PAGE_PROBE_H

#include "formats/input/ring/ring.h"

#define INSTANCES_MAX 256

/* Takes the clock of an instance that has data, as recording_set_clock() does. */
struct error *ring_add_clock(struct ring *ring, const char *clock) MUST_CHECK;

/* Whether a page with records seems to start at OFFSET. If so, *STAMP is its time. */
bool page_peek(const struct source *source, uint64_t offset, const struct page_layout *layout,
	       uint64_t *stamp);

#endif
