/*
 * Puts into the timeline whose lock a thread waited for. A waiter that spins never sleeps, so no
 * waking leads to the holder. btrfs's events name it, and so does the boost of priority
 * inheritance.
 */
#ifndef ANALYZER_TIMELINE_LOCK_WAITS_H
#define ANALYZER_TIMELINE_LOCK_WAITS_H

#include "analyzer/locks/contended_waits.h"
#include "analyzer/locks/tree_holds.h"
#include "analyzer/machine/machine.h"
#include "analyzer/timeline/timeline.h"

struct lock_waits {
	struct timeline *timeline;
	const struct machine *machine;
	struct tree_holds holds;
	struct contended_waits contended;
	struct map boosts; /* by the waiter's pid, the boost that it has given */
};

extern const struct subscription lock_wait_events[];

void lock_waits_init(struct lock_waits *waits, const struct context *context,
		     struct timeline *timeline);
/* The thread to which PID has lent its priority, and which still has its lock; or 0. */
int32_t lock_waits_owner(const struct lock_waits *waits, int32_t pid);
void lock_waits_deinit(struct lock_waits *waits);

#endif
