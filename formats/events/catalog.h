/* The kernel's events that we understand, and the parts of their meaning that all readers share. */
#ifndef FORMATS_EVENTS_CATALOG_H
#define FORMATS_EVENTS_CATALOG_H

#include "formats/events/event.h"
#include "util/number.h"
#include "util/text.h"

enum event_trait {
	TRAIT_WRITE = 1, /* a tree lock in write mode */
	TRAIT_TIMED = 2, /* a tree lock with start_ns and end_ns */
	TRAIT_RARE = 4, /* only some kernels have it, so its absence is not worth a word */
};

struct event_kind {
	const char *system, *name;
	enum event_type type; /* EVENT_MARKER for all that carry a marker's text */
	unsigned int traits;
};

/* Ends with a NULL name. Those of the system "ftrace" cannot be enabled like the others. */
extern const struct event_kind event_catalog[];

/* NULL for an event that no analysis looks into. */
const struct event_kind *catalog_find(const char *name, size_t length);

/* Adds the names of the events of these TYPES to LIST, but not those of the rare ones. */
void catalog_list(struct text *list, event_mask types);

/* From the `rwbs` field. */
enum block_op block_op_parse(const char *rwbs, size_t length);

/* For tree_lock.wait, from the fields of a timed acquisition. */
static inline int64_t tree_lock_wait(uint64_t start_ns, uint64_t end_ns)
{
	if (!start_ns || end_ns < start_ns || end_ns - start_ns > TIME_MAX)
		return WAIT_UNKNOWN;
	return (int64_t)(end_ns - start_ns);
}

#endif
