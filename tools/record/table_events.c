#include "tools/record/table_events.h"

#include "analyzer/machine/cgroups.h"
#include "formats/events/sched.h"
#include "util/text.h"

struct subscribed_events table_events(const struct analysis *table)
{
	/* Switches name tasks too, but they would be most of the recording. */
	static const struct subscription naming[] = {
		{ &sched_process_fork, .is_optional = true },
		{ &task_rename, .is_optional = true },
		{ NULL },
	};
	SCOPED(free) struct subscribed_events all = { 0 };
	struct subscribed_events events = { 0 };

	subscriptions_flatten(table->events, ALL_KEYS, &all);
	VECTOR_EACH(event, &all) {
		if (!event->is_not_recorded_by_default)
			*VECTOR_PUSH(&events) = *event;
	}
	if (table->naming_keys)
		subscriptions_flatten(naming, ALL_KEYS, &events);
	return events;
}

bool table_has_cgroups(const struct analysis *table)
{
	for (const struct key *key = table->keys; key->name; key++) {
		if (key->part == cgroup_events)
			return true;
	}
	return false;
}

const char *table_probe(const struct analysis *table)
{
	/* Long waits for tree locks gather around commits, whose start no tracepoint marks. */
	return text_equal(table->name, "locks") ? "commit=btrfs_commit_transaction" : NULL;
}
