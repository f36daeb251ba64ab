/*
 * Which threads have ended. The kernel gives a dead thread's id to a later one, whose end events
 * must not close what the first one began.
 *
 * A table either keeps thread_exits_mark() with each begin and asks thread_has_exited() at the end,
 * or sets `on_exit` and drops what the thread has open at once.
 */
#ifndef ANALYZER_MACHINE_THREAD_EXITS_H
#define ANALYZER_MACHINE_THREAD_EXITS_H

#include "analyzer/declare/subscription.h"
#include "util/map.h"

/* A recording may have any of these for one thread, in this order. */
enum exit_sign {
	/* It entered do_exit(), and returns from nothing that is open. It may still take locks. */
	EXIT_BEGUN,
	EXIT_LAST_SWITCH, /* it left its CPU for good */
	EXIT_ID_REUSED, /* a new thread got the id, so any earlier one with that id is gone */
};

struct thread_exits {
	/* May be NULL. Set both after thread_exits_init(). */
	void (*on_exit)(void *owner, int32_t pid, int64_t time, enum exit_sign sign);
	void *owner;

	/* Signs are numbered, since times can tie: a new thread may begin a span as it is forked.
	 */
	uint64_t count;
	struct map latest; /* by pid, the number of its latest sign */
	bool has_marks; /* Nobody can ask about a sign before the first mark, so none is kept. */
};

void thread_exits_init(struct thread_exits *exits);
void thread_exits_deinit(struct thread_exits *exits);

extern const struct subscription thread_exit_events[];

/*
 * An entry for a list of subscriptions, which keeps the exits in MEMBER of `struct TAG`. Put it
 * after your own handlers, so that they see a thread's last switch before they hear of its exit.
 */
#define NOTE_THREAD_EXITS(tag, member) TRACKER(thread_exit_events, tag, member), .is_optional = true

/* Stands for this moment in the order of events. */
static inline uint64_t thread_exits_mark(struct thread_exits *exits)
{
	exits->has_marks = true;
	return exits->count;
}

/* Whether the thread that had PID at MARK has ended since. */
static inline bool thread_has_exited(const struct thread_exits *exits, int32_t pid, uint64_t mark)
{
	const uint64_t *latest =
		exits->count == mark ? NULL : map_find(&exits->latest, MAP_KEY(pid));

	return latest && *latest > mark;
}

#endif
