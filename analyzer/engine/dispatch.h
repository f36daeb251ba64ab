/* Hands each event of a pass to the handlers that have subscribed to its type. */
#ifndef ANALYZER_ENGINE_DISPATCH_H
#define ANALYZER_ENGINE_DISPATCH_H

#include "analyzer/declare/subscription.h"

struct listener {
	event_handler *on_event;
	void *state;
	bool needs_only_few;
};

struct gap_listener {
	struct listener listener;
	struct type_set scope; /* it gets the gaps that concern any of these */
};

/* Set `tracepoints`, and zero the rest. Release it with SCOPED(dispatcher). */
struct dispatcher {
	const struct tracepoints *tracepoints;
	struct type_set wanted; /* the types that anyone listens to */
	VECTOR(struct listener) listeners[TYPES_MAX];
	VECTOR(struct gap_listener) gap_listeners;
	struct type_set wanted_whole; /* those of which someone needs more than a few */
};

void dispatcher_scope_end(struct dispatcher *dispatcher);

/* Listeners get an event in the order in which they were added. */
void dispatcher_listen(struct dispatcher *dispatcher, const struct tracepoint *tracepoint,
		       struct listener listener);
void dispatcher_listen_for_gaps(struct dispatcher *dispatcher, struct type_set scope,
				struct listener listener);
/* Adds the handlers of EVENTS, which get their part of STATE. It leaves out the early ones. */
void dispatcher_subscribe(struct dispatcher *dispatcher, const struct subscribed_events *events,
			  void *state);

/* The types of EVENTS, with the optional ones only if WITH_OPTIONAL. */
struct type_set subscribed_types(const struct tracepoints *tracepoints,
				 const struct subscribed_events *events, bool with_optional);

static inline void dispatch(const struct dispatcher *dispatcher, const struct event *event)
{
	const struct listener *listeners = dispatcher->listeners[event->type].at;

	for (size_t i = 0, end = dispatcher->listeners[event->type].count; i < end; i++)
		listeners[i].on_event(listeners[i].state, event);
}

#endif
