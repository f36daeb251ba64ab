/*
 * When the machine was suspended. Some trace clocks run on meanwhile, but that time is no task's
 * runtime and no lock's fault, so tables drop a stretch that spans a suspend.
 */
#ifndef ANALYZER_MACHINE_SUSPENDS_H
#define ANALYZER_MACHINE_SUSPENDS_H

#include "analyzer/declare/subscription.h"

/* Starts zeroed, and needs no release. */
struct suspends {
	/* May be NULL. Is called when `is_suspended` has changed, for tables that share out time.
	 */
	void (*on_change)(void *owner, int64_t time);
	void *owner;

	bool is_suspended;
	unsigned int open_steps; /* a bit for each of those that make it so */
	int64_t since; /* while it is suspended */
	int64_t resumed; /* when the latest suspend ended, or 0 */
};

extern const struct subscription suspend_events[];

/* An entry for a list of subscriptions, which keeps the suspends in MEMBER of `struct TAG`. */
#define NOTE_SUSPENDS(tag, member) TRACKER(suspend_events, tag, member), .is_optional = true

/* NOW is the time of the event at hand. A suspend that only touches the stretch does not count. */
static inline bool suspends_overlap(const struct suspends *suspends, int64_t start, int64_t now)
{
	return (suspends->resumed && suspends->resumed > start) ||
	       (suspends->is_suspended && suspends->since < now);
}

#endif
