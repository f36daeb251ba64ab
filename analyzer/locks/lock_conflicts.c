#include "analyzer/locks/lock_conflicts.h"

struct latest_acquisitions {
	int64_t any, by_writer;
};

#define BLOCK_KEY(event)                                         \
	MAP_KEY((uintptr_t)EVENT_FIELDS(tree_lock, event)->fsid, \
		EVENT_FIELDS(tree_lock, event)->block)

void lock_conflicts_init(struct lock_conflicts *conflicts)
{
	map_init(&conflicts->latest, 2, sizeof(struct latest_acquisitions));
}

void lock_conflicts_deinit(struct lock_conflicts *conflicts)
{
	map_deinit(&conflicts->latest);
}

void lock_conflicts_remember(struct lock_conflicts *conflicts, const struct event *acquisition,
			     bool write)
{
	struct latest_acquisitions *latest = map_insert(&conflicts->latest, BLOCK_KEY(acquisition));

	latest->any = acquisition->time;
	if (write)
		latest->by_writer = acquisition->time;
}

bool lock_conflicts_refute(const struct lock_conflicts *conflicts, const struct event *acquisition,
			   bool write)
{
	const struct latest_acquisitions *latest =
		map_find(&conflicts->latest, BLOCK_KEY(acquisition));

	return latest && (write ? latest->any : latest->by_writer) > acquisition->time;
}
