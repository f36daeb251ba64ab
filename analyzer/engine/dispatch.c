#include "analyzer/engine/dispatch.h"

void dispatcher_scope_end(struct dispatcher *dispatcher)
{
	for (size_t type = 0; type < TYPES_MAX; type++)
		free(dispatcher->listeners[type].at);
	free(dispatcher->gap_listeners.at);
}

void dispatcher_listen(struct dispatcher *dispatcher, const struct tracepoint *tracepoint,
		       struct listener listener)
{
	unsigned int type = tracepoints_type(dispatcher->tracepoints, tracepoint);

	type_set_add(&dispatcher->wanted, type);
	if (!listener.needs_only_few)
		type_set_add(&dispatcher->wanted_whole, type);
	*VECTOR_PUSH(&dispatcher->listeners[type]) = listener;
}

static void on_gap(void *state, const struct event *event)
{
	struct dispatcher *dispatcher = state;

	VECTOR_EACH(each, &dispatcher->gap_listeners) {
		if (type_sets_meet(&event->gap.concerns, &each->scope))
			each->listener.on_event(each->listener.state, event);
	}
}

void dispatcher_listen_for_gaps(struct dispatcher *dispatcher, struct type_set scope,
				struct listener listener)
{
	if (!dispatcher->gap_listeners.count)
		dispatcher_listen(dispatcher, GAPS, (struct listener){ on_gap, dispatcher });
	*VECTOR_PUSH(&dispatcher->gap_listeners) = (struct gap_listener){ listener, scope };
}

struct type_set subscribed_types(const struct tracepoints *tracepoints,
				 const struct subscribed_events *events, bool with_optional)
{
	struct type_set types = { 0 };

	VECTOR_EACH(event, events) {
		if (event->tracepoint != GAPS && (with_optional || !event->is_optional))
			type_set_add(&types, tracepoints_type(tracepoints, event->tracepoint));
	}
	return types;
}

/* The types whose loss concerns the handlers of LIST, which is one of those behind EVENTS. */
static struct type_set gap_scope(const struct dispatcher *dispatcher,
				 const struct subscribed_events *events,
				 const struct subscription *list)
{
	SCOPED(free) struct subscribed_events own = { 0 };

	subscriptions_flatten(list, 0, &own);
	/* Events that options add are in no list, and count for all. */
	VECTOR_EACH(event, events) {
		if (!event->list)
			*VECTOR_PUSH(&own) = *event;
	}
	return subscribed_types(dispatcher->tracepoints, &own, false);
}

void dispatcher_subscribe(struct dispatcher *dispatcher, const struct subscribed_events *events,
			  void *state)
{
	VECTOR_EACH(event, events) {
		struct listener listener = { event->on_event, (char *)state + event->offset,
					     event->needs_only_few };

		if (event->is_early || !event->on_event)
			continue;
		if (event->tracepoint == GAPS)
			dispatcher_listen_for_gaps(
				dispatcher, gap_scope(dispatcher, events, event->list), listener);
		else
			dispatcher_listen(dispatcher, event->tracepoint, listener);
	}
}
