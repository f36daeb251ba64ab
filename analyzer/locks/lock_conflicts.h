/*
 * Whether a btrfs block was locked again while some hold of it seemed to last. That shows that the
 * hold's release is missing from the recording, and that the lock is not stuck.
 */
#ifndef ANALYZER_LOCKS_LOCK_CONFLICTS_H
#define ANALYZER_LOCKS_LOCK_CONFLICTS_H

#include "analyzer/declare/analysis.h"
#include "formats/events/locking.h"

#define CONFLICT_SLOT_BITS 12

struct lock_conflicts {
	/*
	 * The open holds, counted by mode and by a hash of the block. Nearly every acquisition
	 * finds none that could exclude it, and need not be remembered.
	 */
	uint32_t open[1 << CONFLICT_SLOT_BITS][2];
	struct map latest; /* by block, the times of the acquisitions that are remembered */
};

void lock_conflicts_init(struct lock_conflicts *conflicts);
void lock_conflicts_deinit(struct lock_conflicts *conflicts);
void lock_conflicts_remember(struct lock_conflicts *conflicts, const struct event *acquisition,
			     bool write);
/* Whether the hold that ACQUISITION began would have kept a later acquisition out. */
bool lock_conflicts_refute(const struct lock_conflicts *conflicts, const struct event *acquisition,
			   bool write);

/* The counts of open read and write holds for the block of EVENT, which the caller keeps up. */
static inline uint32_t *lock_conflicts_open(struct lock_conflicts *conflicts,
					    const struct event *event)
{
	uint64_t hash = EVENT_FIELDS(tree_lock, event)->block * 0x9e3779b97f4a7c15;

	return conflicts->open[hash >> (64 - CONFLICT_SLOT_BITS)];
}

#endif
