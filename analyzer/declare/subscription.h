/*
 * Which events an analysis is made from, and the function that takes each. The pass, the advice on
 * what to record and both recorders all follow from these lists.
 */
#ifndef ANALYZER_DECLARE_SUBSCRIPTION_H
#define ANALYZER_DECLARE_SUBSCRIPTION_H

#include "analyzer/declare/keys.h"
#include "formats/events/tracepoint.h"

/* To stop the pass, call feed_fail(). */
typedef void event_handler(void *state, const struct event *event);
struct slice;
typedef void slice_handler(void *state, const struct slice *slice);

/*
 * One entry of a list, which ends with a zeroed one. An entry for GAPS gets the gaps that concern
 * any event of its list, apart from the optional ones.
 */
struct subscription {
	const struct tracepoint *tracepoint;
	event_handler *on_event; /* may be NULL if only its presence counts */
	const struct subscription *tracker; /* in place of those two: a further list */
	/* Or else: the events of a part of the machine model, which the pass then runs. */
	const struct subscription *part;
	slice_handler *on_slice; /* may be NULL: takes that part's slices of one kind */
	size_t offset; /* the handlers get the part of our state that starts here */
	uint8_t slice_kind;
	/* The table looks into the machine during the pass, so it runs on the machine's thread. */
	bool is_live;
	bool wants_stacks; /* if the recording has any */
	/*
	 * It refines the table, which can do without it. The recorders record it, but advice on
	 * what to record leaves it out, and its loss is not the table's lost time.
	 */
	bool is_optional;
	/* It is optional, and too frequent to record for this table. */
	bool is_not_recorded_by_default;
	/* Its events come in a pass of their own, after start() and before all other events. */
	bool is_early;
	/* Of sched_switch or sched_waking, it needs only the few that struct request describes. */
	bool needs_only_few;
	key_mask for_keys; /* if not 0, it is optional, and taken only while one of these is used */
	uint32_t for_measures; /* if not 0, a pass takes it only for these, which are a bit each */
};

/* Hands the events and slices of LIST to MEMBER of `struct TAG`. */
#define TRACKER(list, tag, member) .tracker = (list), .offset = offsetof(struct tag, member)
/* Has HANDLER take the slices of KIND, which the part with the events LIST hands out. */
#define SLICES(list, kind, handler) .part = (list), .slice_kind = (kind), .on_slice = (handler)

/* An event of a list or of a list inside it. */
struct subscribed_event {
	const struct tracepoint *tracepoint;
	event_handler *on_event; /* NULL also if it is for a part of the machine */
	size_t offset; /* of its handler's state, in the whole state */
	bool is_optional;
	const struct subscription *list; /* the one that has its entry */
	bool is_not_recorded_by_default, is_early, needs_only_few;
	uint32_t for_measures;
};

/* Starts zeroed; free `at`. */
struct subscribed_events {
	struct subscribed_event *at;
	size_t count, capacity;
};

struct watcher {
	slice_handler *on_slice;
	void *state;
	uint8_t kind;
};

/* Parts of the machine, by their lists. Starts zeroed; free `at`. */
struct machine_parts {
	const struct subscription **at;
	size_t count, capacity;
	bool want_stacks;
};

/* What some lists want of the machine. Starts zeroed; free `at`. */
struct subscribed_slices {
	struct watcher *at;
	size_t count, capacity;
	bool is_live;
};

#define ALL_KEYS (~(key_mask)0)

/* Appends the events that LIST takes while USED_KEYS are used, in its order. */
void subscriptions_flatten(const struct subscription *list, key_mask used_keys,
			   struct subscribed_events *events);
/* Removes the events that serve none of USED_MEASURES. */
void subscriptions_narrow(struct subscribed_events *events, uint32_t used_measures);
bool subscribes_to(const struct subscribed_events *events, const struct tracepoint *tracepoint);

/* Appends the slices that LIST takes for STATE while USED_KEYS are used, and adds their PARTS. */
void subscriptions_find_slices(const struct subscription *list, key_mask used_keys, void *state,
			       struct subscribed_slices *slices, struct machine_parts *parts);
/* Adds PART, and the parts that it needs. */
void machine_parts_add(struct machine_parts *parts, const struct subscription *part);
bool machine_parts_have(const struct machine_parts *parts, const struct subscription *part);

#endif
