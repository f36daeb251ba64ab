#include "analyzer/declare/subscription.h"

#define EACH_ENTRY(entry, list)                           \
	for (const struct subscription *(entry) = (list); \
	     (entry)->tracepoint || (entry)->tracker || (entry)->part; (entry)++)

static bool is_taken(const struct subscription *entry, key_mask used_keys)
{
	return !entry->for_keys || entry->for_keys & used_keys;
}

/* OUTER has what the entries of LIST inherit from the entries around it. */
static void flatten(const struct subscription *list, key_mask used_keys, struct subscription outer,
		    struct subscribed_events *events)
{
	EACH_ENTRY(entry, list)
	{
		struct subscription own = *entry;

		if (!is_taken(entry, used_keys))
			continue;
		own.offset += outer.offset;
		own.part = own.part ?: outer.part;
		own.is_not_recorded_by_default |= outer.is_not_recorded_by_default;
		own.is_optional |=
			outer.is_optional || own.is_not_recorded_by_default || own.for_keys;
		if (!entry->tracepoint)
			flatten(entry->tracker ?: entry->part, used_keys, own, events);
		else
			*VECTOR_PUSH(events) = (struct subscribed_event){
				own.tracepoint,
				own.part ? NULL : own.on_event,
				own.offset,
				own.is_optional,
				list,
				own.is_not_recorded_by_default,
				own.is_early,
				own.needs_only_few,
				own.for_measures,
			};
	}
}

void subscriptions_flatten(const struct subscription *list, key_mask used_keys,
			   struct subscribed_events *events)
{
	flatten(list, used_keys, (struct subscription){ 0 }, events);
}

void subscriptions_find_slices(const struct subscription *list, key_mask used_keys, void *state,
			       struct subscribed_slices *slices, struct machine_parts *parts)
{
	EACH_ENTRY(entry, list)
	{
		void *own = state ? (char *)state + entry->offset : NULL;

		if (!is_taken(entry, used_keys))
			continue;
		slices->is_live |= entry->is_live;
		parts->want_stacks |= entry->wants_stacks;
		if (entry->tracker)
			subscriptions_find_slices(entry->tracker, used_keys, own, slices, parts);
		if (entry->part)
			machine_parts_add(parts, entry->part);
		if (entry->on_slice)
			*VECTOR_PUSH(slices) =
				(struct watcher){ entry->on_slice, own, entry->slice_kind };
	}
}

bool machine_parts_have(const struct machine_parts *parts, const struct subscription *part)
{
	VECTOR_EACH(each, parts) {
		if (*each == part)
			return true;
	}
	return false;
}

void machine_parts_add(struct machine_parts *parts, const struct subscription *part)
{
	SCOPED(free) struct subscribed_slices unused = { 0 };

	if (machine_parts_have(parts, part))
		return;
	*VECTOR_PUSH(parts) = part;
	subscriptions_find_slices(part, 0, NULL, &unused, parts);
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
