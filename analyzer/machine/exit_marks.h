/*
 * Whether a thread has ended since something began. If it has, an end event with its pid is a later
 * thread's, and must not close that. A table keeps exit_marks_now() with each begin.
 */
#ifndef ANALYZER_MACHINE_EXIT_MARKS_H
#define ANALYZER_MACHINE_EXIT_MARKS_H

#include "analyzer/machine/exits.h"

/* What lies between a begin and the end that seems to be its own. */
enum pairing {
	PAIR_WHOLE,
	PAIR_ACROSS_GAP,
	PAIR_ACROSS_EXIT,
	PAIR_ACROSS_SUSPEND,
	PAIRINGS
};

struct exit_marks {
	/* Calls exit_marks_keep() for the pid of each open begin. Other exits are then forgotten.
	 */
	void (*list_open)(void *owner);
	void *owner;

	/* Signs are numbered, since times can tie: a thread may begin a span as it is forked. */
	uint64_t count;
	struct map signs, kept; /* by pid, a struct exit_signs */
	size_t room; /* for more signs, before `list_open` is called */
};

struct exit_signs {
	uint64_t latest, latest_final; /* A final one is any but EXIT_BEGUN. */
};

void exit_marks_init(struct exit_marks *marks, void (*list_open)(void *owner), void *owner);
void exit_marks_deinit(struct exit_marks *marks);
void exit_marks_keep(struct exit_marks *marks, int32_t pid);
void exit_marks_on_exit(void *marks, const struct slice *exit);

/* An entry for a list of subscriptions, which keeps MEMBER of `struct TAG` up. */
#define NOTE_EXITS(tag, member) EXITS(exit_marks_on_exit), .offset = offsetof(struct tag, member)

/* Stands for this moment in the order of events. */
static inline uint64_t exit_marks_now(const struct exit_marks *marks)
{
	return marks->count;
}

static inline struct exit_signs exit_signs_of(const struct exit_marks *marks, int32_t pid)
{
	const struct exit_signs *signs = map_find(&marks->signs, MAP_KEY(pid));

	return signs ? *signs : (struct exit_signs){ 0 };
}

/* Whether the thread that had PID at MARK has ended since. */
static inline bool thread_has_exited(const struct exit_marks *marks, int32_t pid, uint64_t mark)
{
	return marks->count != mark && exit_signs_of(marks, pid).latest > mark;
}

#endif
