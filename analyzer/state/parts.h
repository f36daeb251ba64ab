/*
 * The parts of a stretch that cannot be fed yet, because only its end tells whose it is or whether
 * it counts. Parts in one bucket are joined, so their number follows the buckets and not the
 * events.
 */
#ifndef ANALYZER_STATE_PARTS_H
#define ANALYZER_STATE_PARTS_H

#include "analyzer/feed.h"

struct part {
	int64_t start, length;
	key_value tag; /* only parts with the same one are joined */
};

/* Starts zeroed; free `at`. */
struct parts {
	struct part *at;
	size_t count, capacity;
};

/* Parts do not overlap, and are best added in time order. */
void parts_add(struct parts *parts, struct feed *feed, int64_t start, int64_t end, key_value tag);
/* Moves all parts of FROM into PARTS. */
void parts_take(struct parts *parts, struct feed *feed, struct parts *from);
int64_t parts_length(const struct parts *parts);
/* If TAGGED is not NULL, it points into KEYS and takes each part's tag in turn. */
void parts_feed(const struct parts *parts, struct feed *feed, unsigned int measure, key_value *keys,
		key_value *tagged, int64_t whole_length);

#endif
