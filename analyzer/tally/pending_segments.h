/*
 * The parts of a stretch that cannot be fed yet, because only its end tells whose it is or whether
 * it counts. Parts in one bucket are joined, so their number follows the buckets and not the
 * events.
 */
#ifndef ANALYZER_TALLY_PENDING_SEGMENTS_H
#define ANALYZER_TALLY_PENDING_SEGMENTS_H

#include "analyzer/tally/feed.h"

struct segment {
	int64_t start, length;
	key_value tag; /* only parts with the same one are joined */
};

/* Starts zeroed; free `at`. */
struct segments {
	struct segment *at;
	size_t count, capacity;
};

/* Parts do not overlap, and are best added in time order. */
void segments_add(struct segments *segments, struct feed *feed, int64_t start, int64_t end,
		  key_value tag);
/* Moves all parts of FROM into PARTS. */
void segments_take(struct segments *segments, struct feed *feed, struct segments *from);
int64_t segments_length(const struct segments *segments);
/* If TAGGED is not NULL, it points into KEYS and takes each part's tag in turn. */
void segments_feed(const struct segments *segments, struct feed *feed, unsigned int measure,
		   key_value *keys, key_value *tagged, int64_t whole_length);

#endif
