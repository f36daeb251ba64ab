#include "analyzer/locks/contended_waits.h"

#include "analyzer/tally/feed.h"

static enum pairing judge(const struct contended_waits *waits, const struct contended_wait *wait,
			  int64_t now)
{
	if (gaps_overlap(&waits->gaps, wait->start, now))
		return PAIR_ACROSS_GAP;
	if (thread_has_exited(&waits->exits, wait->pid, wait->exits_mark))
		return PAIR_ACROSS_EXIT;
	return suspends_overlap(&waits->suspends, wait->start, now) ? PAIR_ACROSS_SUSPEND
								    : PAIR_WHOLE;
}

/* A wait for the spinlock inside a lock is kept beside the wait for that lock. */
#define WAIT_KEY(event, is_inner)                       \
	MAP_KEY(task_identity(event) << 1 | (is_inner), \
		EVENT_FIELDS(contended_lock, event)->lock_addr)

/*
 * An rt-mutex and a semaphore start with a spinlock of their own, which so has the same address. A
 * waiter takes it each time that it wakes up. Where the recording hides addresses, all are 0, and a
 * spin that begins during any wait lies inside it.
 */
static bool spins_inside(struct contended_waits *waits, const struct event *event)
{
	const struct contended_lock *lock = EVENT_FIELDS(contended_lock, event);

	if (lock->lock_addr ? lock->flags != LCB_SPIN
			    : (lock->flags & (LCB_SPIN | LCB_MUTEX)) != LCB_SPIN)
		return false;

	struct contended_wait *outer = map_find(&waits->open, WAIT_KEY(event, false));

	if (!outer || (lock->lock_addr && outer->flags && !(outer->flags & LCB_RT)) ||
	    thread_has_exited(&waits->exits, event->pid, outer->exits_mark))
		return false;
	outer->has_inner_wait = true;
	return true;
}

/*
 * A mutex begins again whenever it turns from spinning to sleeping, or back. It never begins the
 * same way twice in a row, and a new wait starts with spinning.
 */
static bool goes_on(const struct contended_wait *wait, uint32_t flags, enum pairing pairing)
{
	if (pairing == PAIR_ACROSS_GAP)
		return flags == LCB_MUTEX;
	return flags & wait->flags & LCB_MUTEX && flags != wait->flags &&
	       pairing != PAIR_ACROSS_EXIT;
}

static void begin(void *state, const struct event *event)
{
	struct contended_waits *waits = state;
	uint32_t flags = EVENT_FIELDS(contended_lock, event)->flags;

	if (waits->feed && feed_is_full(waits->feed, waits->open.count, "waits"))
		return;
	if (waits->open.count == OPEN_MAX)
		map_clear(&waits->open);

	bool has_begun, is_inner = spins_inside(waits, event);
	struct contended_wait *wait =
		map_claim(&waits->open, WAIT_KEY(event, is_inner), &has_begun);

	if (has_begun) {
		enum pairing pairing = judge(waits, wait, event->time);

		if (goes_on(wait, flags, pairing)) {
			wait->flags = flags;
			return;
		}
		waits->on_end(waits->owner, wait, event->time, pairing, true);
	}
	*wait = (struct contended_wait){ event->time, exit_marks_now(&waits->exits), event->pid,
					 flags };
	if (waits->on_begin)
		waits->on_begin(waits->owner, wait, event);
}

static void end(void *state, const struct event *event)
{
	struct contended_waits *waits = state;
	struct contended_wait *wait = map_find(&waits->open, WAIT_KEY(event, false));

	if (wait && wait->has_inner_wait) {
		wait->has_inner_wait = false;
		wait = map_find(&waits->open, WAIT_KEY(event, true));
	}
	if (!wait) {
		waits->unbegun++;
		return;
	}
	waits->on_end(waits->owner, wait, event->time, judge(waits, wait, event->time), false);
	map_remove(&waits->open, wait);
}

const struct subscription contended_wait_events[] = {
	{ &contention_begin, begin },		{ &contention_end, end },
	{ NOTE_GAPS(contended_waits, gaps) },	{ NOTE_SUSPENDS(contended_waits, suspends) },
	{ NOTE_EXITS(contended_waits, exits) }, { NULL },
};

static void list_open(void *owner)
{
	struct contended_waits *waits = owner;

	MAP_EACH(struct contended_wait, wait, &waits->open)
		exit_marks_keep(&waits->exits, wait->pid);
}

void contended_waits_init(struct contended_waits *waits, struct feed *feed,
			  wait_begin_handler *on_begin, wait_end_handler *on_end, void *owner)
{
	*waits = (struct contended_waits){ feed, on_begin, on_end, owner };
	map_init(&waits->open, 2, sizeof(struct contended_wait));
	exit_marks_init(&waits->exits, list_open, waits);
}

void contended_waits_deinit(struct contended_waits *waits)
{
	map_deinit(&waits->open);
	exit_marks_deinit(&waits->exits);
}
