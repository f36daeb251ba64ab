/* Finds the types of event that several instances hold, whose records may then be there twice. */
#ifndef FORMATS_INPUT_HOLDERS_H
#define FORMATS_INPUT_HOLDERS_H

#include "formats/input/event.h"

/* A marker goes only to the instance that it was written to. */
#define ENABLED_EVENTS                                                           \
	(ALL_EVENTS & ~(EVENT_BIT(GAP) | EVENT_BIT(RECORD) | EVENT_BIT(MARKER) | \
			EVENT_BIT(SPAN_MARKER) | EVENT_BIT(FREQUENCY_MARKER)))

/* Starts zeroed. */
struct holders {
	event_mask held, shared;
	uintptr_t first[EVENT_TYPES]; /* the first instance that was seen with each held type */
};

/* INSTANCE is any number that tells instances apart. */
static inline void holders_add(struct holders *holders, uintptr_t instance, event_mask types)
{
	for (types &= ENABLED_EVENTS; types; types &= types - 1) {
		unsigned int type = __builtin_ctz(types);

		if (!(holders->held >> type & 1))
			holders->first[type] = instance;
		holders->held |= (event_mask)1 << type;
		holders->shared |= (event_mask)(holders->first[type] != instance) << type;
	}
}

static inline void holders_merge(struct holders *holders, const struct holders *part)
{
	for (unsigned int type = 0; type < EVENT_TYPES; type++)
		holders_add(holders, part->first[type], part->held & (event_mask)1 << type);
	holders->shared |= part->shared;
}

#endif
