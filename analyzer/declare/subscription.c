#include "analyzer/declare/subscription.h"

static void flatten(const struct subscription *list, key_mask used_keys, size_t offset,
		    bool is_optional, bool is_not_recorded_by_default,
		    struct subscribed_events *events)
{
	for (const struct subscription *entry = list; entry->tracepoint || entry->tracker;
	     entry++) {
		bool incidental = is_not_recorded_by_default || entry->is_not_recorded_by_default;
		bool aids = is_optional || entry->is_optional || incidental || entry->for_keys;

		if (entry->for_keys && !(entry->for_keys & used_keys))
			continue;
		if (entry->tracker)
			flatten(entry->tracker, used_keys, offset + entry->offset, aids, incidental,
				events);
		else
			*VECTOR_PUSH(events) =
				(struct subscribed_event){ entry->tracepoint,
							   entry->on_event,
							   offset + entry->offset,
							   aids,
							   list,
							   incidental,
							   entry->is_early,
							   entry->needs_only_last_switches,
							   entry->for_measures };
	}
}

void subscriptions_flatten(const struct subscription *list, key_mask used_keys,
			   struct subscribed_events *events)
{
	flatten(list, used_keys, 0, false, false, events);
}

void subscriptions_narrow(struct subscribed_events *events, uint32_t used_measures)
{
	size_t kept = 0;

	VECTOR_EACH(event, events) {
		if (!event->for_measures || event->for_measures & used_measures)
			events->at[kept++] = *event;
	}
	events->count = kept;
}

bool subscribes_to(const struct subscribed_events *events, const struct tracepoint *tracepoint)
{
	VECTOR_EACH(event, events) {
		if (event->tracepoint == tracepoint)
			return true;
	}
	return false;
}
