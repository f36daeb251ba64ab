/*
 * When the machine was suspended. Some trace clocks run on meanwhile, but that time is no task's
 * runtime and no lock's fault, so tables drop a stretch that spans a suspend.
 */
#ifndef ANALYZER_MACHINE_SUSPENDS_H
#define ANALYZER_MACHINE_SUSPENDS_H

#include "analyzer/machine/slices.h"

/* The machine's part, which makes suspends of the kernel's steps. */
struct suspend_steps {
	const struct watchers *watchers;
	unsigned int open; /* a bit for each */
};

extern const struct subscription suspend_events[];

#define SUSPENDS(handler) SLICES(suspend_events, SLICE_SUSPEND, handler), .is_optional = true

/* The latest suspend, for whoever watches them. Starts zeroed. */
struct suspends {
	bool is_suspended;
	int64_t since; /* while it is suspended */
	int64_t resumed; /* when the latest suspend ended, or 0 */
};

static inline void suspends_note(void *state, const struct slice *change)
{
	struct suspends *suspends = state;

	suspends->is_suspended = change->is_suspended;
	*(change->is_suspended ? &suspends->since : &suspends->resumed) = change->end;
}

/* An entry for a list of subscriptions, which keeps MEMBER of `struct TAG` up. */
#define NOTE_SUSPENDS(tag, member) SUSPENDS(suspends_note), .offset = offsetof(struct tag, member)

/* NOW is the time of the event at hand. A suspend that only touches the stretch does not count. */
static inline bool suspends_overlap(const struct suspends *suspends, int64_t start, int64_t now)
{
	return (suspends->resumed && suspends->resumed > start) ||
	       (suspends->is_suspended && suspends->since < now);
}

#endif
