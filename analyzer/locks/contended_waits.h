/* Pairs each contention_begin with its contention_end. */
#ifndef ANALYZER_LOCKS_CONTENDED_WAITS_H
#define ANALYZER_LOCKS_CONTENDED_WAITS_H

#include "analyzer/machine/exit_marks.h"
#include "analyzer/machine/gaps.h"
#include "analyzer/machine/suspends.h"
#include "formats/events/locking.h"

/* The kernel's LCB_F_ flags. */
enum {
	LCB_SPIN = 1,
	LCB_READ = 2,
	LCB_WRITE = 4,
	LCB_RT = 8,
	LCB_PERCPU = 16,
	LCB_MUTEX = 32
};

#define CONTENDED_KEYS 11

struct contended_wait {
	int64_t start;
	uint64_t exits_mark;
	int32_t pid;
	uint32_t flags; /* of its latest begin */
	bool has_inner_wait; /* for the spinlock inside the lock */
	key_value keys[CONTENDED_KEYS]; /* for the owner to set */
};

typedef void wait_begin_handler(void *owner, struct contended_wait *wait,
				const struct event *event);
/* IS_LOST if it is not an end that has come at NOW, but the next begin. */
typedef void wait_end_handler(void *owner, const struct contended_wait *wait, int64_t now,
			      enum pairing pairing, bool is_lost);

struct contended_waits {
	struct feed *feed; /* fails past OPEN_MAX; if it is NULL, the open waits are given up */
	wait_begin_handler *on_begin; /* may be NULL */
	wait_end_handler *on_end;
	void *owner;

	struct map open; /* by task and lock, since a wait can nest in another */
	struct gaps gaps;
	struct suspends suspends;
	struct exit_marks exits;
	uint64_t unbegun;
};

extern const struct subscription contended_wait_events[];

void contended_waits_init(struct contended_waits *waits, struct feed *feed,
			  wait_begin_handler *on_begin, wait_end_handler *on_end, void *owner);
void contended_waits_deinit(struct contended_waits *waits);

#endif
