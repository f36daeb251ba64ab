/* The events of btrfs's tree locks, and of contention on any kernel lock. */
#ifndef FORMATS_EVENTS_LOCKING_H
#define FORMATS_EVENTS_LOCKING_H

#include "formats/events/tracepoint.h"
#include "util/number.h"

struct tree_lock {
	const char *fsid;
	uint64_t block, owner;
	uint64_t start_ns, end_ns; /* of the wait; only the two timed acquisitions set them */
};

/* A wait that began before tracing did has no length. */
#define WAIT_UNKNOWN (-2)

/* Both times are CLOCK_MONOTONIC, whatever the trace's clock, so only their difference counts. */
static inline int64_t tree_lock_wait(const struct tree_lock *lock)
{
	uint64_t wait = lock->end_ns - lock->start_ns;

	return lock->start_ns && lock->end_ns >= lock->start_ns && wait <= TIME_MAX ? (int64_t)wait
										    : WAIT_UNKNOWN;
}

/* All have a struct tree_lock. The first two are the timed ones. */
extern const struct tracepoint btrfs_tree_lock, btrfs_tree_read_lock, btrfs_try_tree_read_lock,
	btrfs_try_tree_write_lock, btrfs_tree_read_lock_atomic, btrfs_tree_unlock,
	btrfs_tree_read_unlock, btrfs_tree_read_unlock_blocking;

struct contended_lock {
	const char *symbol; /* on begin, if the lock is a variable of the kernel's */
	uint64_t lock_addr;
	uint32_t flags; /* on begin: the kernel's LCB_F_ bits */
};

extern const struct tracepoint contention_begin, contention_end; /* contended_lock */

#endif
