#include "analyzer/engine/hidden_fields.h"

#include "analyzer/engine/user_events.h"

/* A filter on an empty key leaves no group. */
static key_mask empty_keys(const struct tally *tally)
{
	const struct query *query = tally->query;
	key_mask empty = tally->order.count ? 0 : query_used_keys(query);

	for (size_t column = 0; column < query->key_count; column++) {
		size_t rank = 0;

		while (rank < tally->order.count && tally_keys(tally, rank)[column] == KEY_UNKNOWN)
			rank++;
		if (rank == tally->order.count)
			empty |= KEY_BIT(query->keys[column]);
	}
	return empty;
}

void note_hidden_fields(struct trace *trace, const struct tracepoint *event,
			const struct tally *tally, struct notes *warnings)
{
	const struct query *query = tally->query;
	const struct key *keys = query->analysis->keys;
	SCOPED(field_list) struct field_list fields = { 0 };
	key_mask empty = query->fields && query->shape != SHAPE_WORST ? empty_keys(tally) : 0;

	for (unsigned int key = 0; empty && keys[key].name; key++) {
		if (!(empty & KEY_BIT(key)) || keys[key].type == KEY_FIELD)
			continue;
		if (!fields.has_records)
			error_destroy(user_event_list_fields(trace, event, &fields));
		if (field_list_has(&fields, keys[key].name))
			notes_add(
				warnings,
				"%s is the table's own key, which has no value in any row; for the "
				"field of %s, write field.%s",
				keys[key].name, event->name, keys[key].name);
	}
}
