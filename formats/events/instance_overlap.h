/* For readers that cannot leave out copies of records: finds the types that several instances hold.
 */
#ifndef FORMATS_EVENTS_INSTANCE_OVERLAP_H
#define FORMATS_EVENTS_INSTANCE_OVERLAP_H

#include "formats/events/event.h"

/* Starts zeroed. */
struct instance_overlap {
	struct type_set held, shared;
	uintptr_t first[TYPES_MAX]; /* the first instance that was seen with each held type */
};

/* INSTANCE is any number that tells instances apart. */
static inline void instance_overlap_add_type(struct instance_overlap *overlap, uintptr_t instance,
					     unsigned int type)
{
	if (!type_set_has(&overlap->held, type)) {
		type_set_add(&overlap->held, type);
		overlap->first[type] = instance;
	} else if (overlap->first[type] != instance) {
		type_set_add(&overlap->shared, type);
	}
}

/* The readers' own events are left out: a marker goes only to the instance it was written to. */
static inline void instance_overlap_add(struct instance_overlap *overlap, uintptr_t instance,
					const struct type_set *types)
{
	for (unsigned int word = 0; word < TYPE_SET_WORDS; word++) {
		uint64_t bits = types->words[word];

		if (!word)
			bits = bits >> READER_EVENTS << READER_EVENTS;
		for (; bits; bits &= bits - 1)
			instance_overlap_add_type(overlap, instance,
						  word * 64 + __builtin_ctzll(bits));
	}
}

#endif
