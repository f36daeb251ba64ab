/* Pairs the acquisitions of btrfs tree locks with their releases. It is inline for speed. */
#ifndef ANALYZER_LOCKS_TREE_HOLDS_H
#define ANALYZER_LOCKS_TREE_HOLDS_H

#include "analyzer/declare/analysis.h"
#include "analyzer/machine/exit_marks.h"
#include "analyzer/machine/gaps.h"
#include "analyzer/machine/suspends.h"
#include "formats/events/locking.h"

#define CONFLICT_SLOT_BITS 12

/* An acquisition that has had no release yet. */
struct hold {
	struct event acquisition;
	uint64_t exits_mark;
	const struct current_stack *stack; /* of the acquisition, for the owner to set */
	bool write;
	bool is_refuted; /* by an acquisition that `conflicts` has forgotten since */
};

struct tree_holds {
	struct map open;
	struct gaps gaps;
	VECTOR(struct gaps) cpu_gaps;
	struct suspends suspends;
	struct exit_marks exits;
	/*
	 * The open holds, counted by mode and by a hash of the block. Nearly every acquisition
	 * finds none that could exclude it, and need not be remembered.
	 */
	uint32_t rivals[1 << CONFLICT_SLOT_BITS][2];
	struct map conflicts; /* by block, the times of the acquisitions that are remembered */
	uint64_t replaced[2]; /* by mode, the holds whose release is missing */
	bool writes[TYPES_MAX]; /* by an event's type, its mode */
};

/* Entries for a list of subscriptions. A try or an atomic acquisition has no wait. */
#define TREE_LOCKS(on_lock, on_try, on_unlock)                                                 \
	{ &btrfs_tree_lock, on_lock }, { &btrfs_tree_read_lock, on_lock },                     \
		{ &btrfs_try_tree_read_lock, on_try }, { &btrfs_try_tree_write_lock, on_try }, \
		{ &btrfs_tree_read_lock_atomic, on_try }, { &btrfs_tree_unlock, on_unlock },   \
		{ &btrfs_tree_read_unlock, on_unlock },                                        \
	{                                                                                      \
		&btrfs_tree_read_unlock_blocking, on_unlock                                    \
	}

/* What else the pairing needs. */
extern const struct subscription tree_hold_events[];

void tree_holds_init(struct tree_holds *holds, const struct recording *recording);
void tree_holds_deinit(struct tree_holds *holds);
/* Gives up on all open holds. */
void tree_holds_clear(struct tree_holds *holds);
void tree_holds_note_conflict(struct tree_holds *holds, const struct event *event);
/*
 * Whether its block was locked again while OPEN seemed to last. That shows that its release is
 * missing from the recording, and that the lock is not stuck.
 */
bool tree_holds_refute(const struct tree_holds *holds, const struct hold *open);

#define HOLD_KEY(event, write)                                   \
	MAP_KEY((uintptr_t)EVENT_FIELDS(tree_lock, event)->fsid, \
		EVENT_FIELDS(tree_lock, event)->block, task_identity(event) << 1 | (write))

/* The counts of open read and write holds for the block of EVENT. */
static inline uint32_t *tree_holds_rivals(struct tree_holds *holds, const struct event *event)
{
	uint64_t hash = EVENT_FIELDS(tree_lock, event)->block * 0x9e3779b97f4a7c15;

	return holds->rivals[hash >> (64 - CONFLICT_SLOT_BITS)];
}

ALWAYS_INLINE struct hold *tree_holds_open(struct tree_holds *holds, const struct event *event)
{
	uint32_t *rivals = tree_holds_rivals(holds, event);
	bool was_open, write = holds->writes[event->type];

	if (rivals[true] | (write ? rivals[false] : 0))
		tree_holds_note_conflict(holds, event);

	struct hold *open = map_claim(&holds->open, HOLD_KEY(event, write), &was_open);

	holds->replaced[write] += was_open;
	rivals[write] += !was_open;
	open->acquisition = *event;
	open->exits_mark = exit_marks_now(&holds->exits);
	open->write = write;
	open->is_refuted = false;
	return open;
}

/* NULL if RELEASE had no acquisition. */
ALWAYS_INLINE struct hold *tree_holds_find(const struct tree_holds *holds,
					   const struct event *release)
{
	return map_find(&holds->open, HOLD_KEY(release, holds->writes[release->type]));
}

static inline bool tree_holds_gap_on(const struct tree_holds *holds, unsigned int cpu,
				     int64_t start, int64_t now)
{
	return cpu < holds->cpu_gaps.count && gaps_overlap(&holds->cpu_gaps.at[cpu], start, now);
}

ALWAYS_INLINE enum pairing tree_holds_judge(const struct tree_holds *holds, const struct hold *open,
					    const struct event *release)
{
	int64_t start = open->acquisition.time, end = release->time;

	if (holds->gaps.any && (tree_holds_gap_on(holds, open->acquisition.cpu, start, end) ||
				tree_holds_gap_on(holds, release->cpu, start, end)))
		return PAIR_ACROSS_GAP;
	if (thread_has_exited(&holds->exits, release->pid, open->exits_mark))
		return PAIR_ACROSS_EXIT;
	return suspends_overlap(&holds->suspends, start, end) ? PAIR_ACROSS_SUSPEND : PAIR_WHOLE;
}

ALWAYS_INLINE void tree_holds_close(struct tree_holds *holds, struct hold *open)
{
	tree_holds_rivals(holds, &open->acquisition)[open->write]--;
	map_remove(&holds->open, open);
}

#endif
