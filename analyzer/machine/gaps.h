/* Whether a gap overlaps a stretch that ends now, in constant memory. */
#ifndef ANALYZER_MACHINE_GAPS_H
#define ANALYZER_MACHINE_GAPS_H

#include "formats/events/event.h"
#include "util/memory.h"

/* Starts zeroed. */
struct gaps {
	bool any;
	int64_t latest_start;
	int64_t end,
		earlier_end; /* the furthest of all, and of those that began before the latest */
};

static inline void gaps_add(struct gaps *gaps, const struct event *gap)
{
	if (!gaps->any || gap->time > gaps->latest_start)
		gaps->earlier_end = gaps->any ? gaps->end : INT64_MIN;
	gaps->any = true;
	gaps->latest_start = gap->time;
	gaps->end = MAX(gaps->end, gap->gap.end);
}

/* An entry for a list of subscriptions, which keeps the gaps in MEMBER of `struct TAG`. */
#define NOTE_GAPS(tag, member) GAPS, gaps_on_gap, .offset = offsetof(struct tag, member)

static inline void gaps_on_gap(void *gaps, const struct event *gap)
{
	gaps_add(gaps, gap);
}

/* NOW is the time of the event at hand. A gap that only touches the stretch does not overlap it. */
static inline bool gaps_overlap(const struct gaps *gaps, int64_t start, int64_t now)
{
	return gaps->any && (gaps->latest_start < now ? gaps->end : gaps->earlier_end) > start;
}

#endif
