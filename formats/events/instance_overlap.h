/* Finds the types of event that several instances hold, whose records may then be there twice. */
#ifndef FORMATS_EVENTS_INSTANCE_OVERLAP_H
#define FORMATS_EVENTS_INSTANCE_OVERLAP_H

#include "formats/events/event.h"

/* A marker goes only to the instance that it was written to. */
#define ENABLED_EVENTS                                                           \
	(ALL_EVENTS & ~(EVENT_BIT(GAP) | EVENT_BIT(RECORD) | EVENT_BIT(MARKER) | \
			EVENT_BIT(SPAN_MARKER) | EVENT_BIT(FREQUENCY_MARKER)))

/* Starts zeroed. */
struct instance_overlap {
	event_mask held, shared;
	uintptr_t first[EVENT_TYPES]; /* the first instance that was seen with each held type */
};

/* INSTANCE is any number that tells instances apart. */
static inline void instance_overlap_add(struct instance_overlap *overlap, uintptr_t instance,
					event_mask types)
{
	for (types &= ENABLED_EVENTS; types; types &= types - 1) {
		unsigned int type = __builtin_ctz(types);

		if (!(overlap->held >> type & 1))
			overlap->first[type] = instance;
		overlap->held |= (event_mask)1 << type;
		overlap->shared |= (event_mask)(overlap->first[type] != instance) << type;
	}
}

static inline void instance_overlap_merge(struct instance_overlap *overlap,
					  const struct instance_overlap *part)
{
	for (unsigned int type = 0; type < EVENT_TYPES; type++)
		instance_overlap_add(overlap, part->first[type],
				     part->held & (event_mask)1 << type);
	overlap->shared |= part->shared;
}

#endif
