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

/*
 * One entry of a list, which ends with a zeroed one. An entry for GAPS gets the gaps that concern
 * any event of its list, apart from the aids.
 */
struct subscription {
	const struct tracepoint *tracepoint;
	event_handler *on_event;
	const struct subscription *tracker; /* in place of those two: a further list */
	size_t offset; /* the handlers get the part of our state that starts here */
	/*
	 * An aid refines the table, which can do without it. The recorders record it, but advice on
	 * what to record leaves it out, and its loss is not the table's lost time.
	 */
	bool is_optional;
	/* An aid that is used if it is there, but is too frequent to record for this table. */
	bool is_not_recorded_by_default;
	/* Its events come in a pass of their own, after start() and before all other events. */
	bool is_early;
	/* For sched_switch: the handler needs only those that take a dead task off its CPU. */
	bool needs_only_last_switches;
	key_mask for_keys; /* if not 0, it is an aid, and taken only while one of these is used */
	uint32_t for_measures; /* if not 0, a pass takes it only for these, which are a bit each */
};

/* Hands the events of LIST, which a module in machine/ exports, to MEMBER of `struct TAG`. */
#define TRACKER(list, tag, member) .tracker = (list), .offset = offsetof(struct tag, member)

/* An event of a list or of a list inside it. */
struct subscribed_event {
	const struct tracepoint *tracepoint;
	event_handler *on_event;
	size_t offset; /* of its handler's state, in the whole state */
	bool is_optional;
	const struct subscription *list; /* the one that has its entry */
	bool is_not_recorded_by_default, is_early, needs_only_last_switches;
	uint32_t for_measures;
};

/* Starts zeroed; free `at`. */
struct subscribed_events {
	struct subscribed_event *at;
	size_t count, capacity;
};

#define ALL_KEYS (~(key_mask)0)

/* Appends the events that LIST takes while USED_KEYS are used, in its order. */
void subscriptions_flatten(const struct subscription *list, key_mask used_keys,
			   struct subscribed_events *events);
/* Removes the events that serve none of USED_MEASURES. */
void subscriptions_narrow(struct subscribed_events *events, uint32_t used_measures);
bool subscribes_to(const struct subscribed_events *events, const struct tracepoint *tracepoint);

#endif
