#include "analyzer/locks/tree_holds.h"

struct latest_acquisitions {
	int64_t any, by_writer;
};

#define BLOCK_KEY(event)                                         \
	MAP_KEY((uintptr_t)EVENT_FIELDS(tree_lock, event)->fsid, \
		EVENT_FIELDS(tree_lock, event)->block)

static void list_open(void *owner)
{
	struct tree_holds *holds = owner;

	MAP_EACH(struct hold, open, &holds->open)
		exit_marks_keep(&holds->exits, open->acquisition.pid);
}

void tree_holds_init(struct tree_holds *holds, const struct recording *recording)
{
	map_init(&holds->open, 3, sizeof(struct hold));
	exit_marks_init(&holds->exits, list_open, holds);
	map_init(&holds->conflicts, 2, sizeof(struct latest_acquisitions));
	for (unsigned int type = 0; type < recording->tracepoints.count; type++) {
		const struct tracepoint *event = recording->tracepoints.at[type];

		holds->writes[type] = event == &btrfs_tree_lock || event == &btrfs_tree_unlock ||
				      event == &btrfs_try_tree_write_lock;
	}
}

void tree_holds_deinit(struct tree_holds *holds)
{
	map_deinit(&holds->open);
	exit_marks_deinit(&holds->exits);
	map_deinit(&holds->conflicts);
	free(holds->cpu_gaps.at);
}

void tree_holds_clear(struct tree_holds *holds)
{
	MAP_EACH(struct hold, open, &holds->open)
		holds->replaced[open->write]++;
	map_clear(&holds->open);
	memset(holds->rivals, 0, sizeof(holds->rivals));
}

bool tree_holds_refute(const struct tree_holds *holds, const struct hold *open)
{
	const struct latest_acquisitions *latest =
		map_find(&holds->conflicts, BLOCK_KEY(&open->acquisition));

	return open->is_refuted ||
	       (latest && (open->write ? latest->any : latest->by_writer) > open->acquisition.time);
}

void tree_holds_note_conflict(struct tree_holds *holds, const struct event *event)
{
	if (holds->conflicts.count >= MAX(holds->open.mask, 1024)) {
		MAP_EACH(struct hold, open, &holds->open)
			open->is_refuted = tree_holds_refute(holds, open);
		map_clear(&holds->conflicts);
	}

	struct latest_acquisitions *latest = map_insert(&holds->conflicts, BLOCK_KEY(event));

	latest->any = event->time;
	if (holds->writes[event->type])
		latest->by_writer = event->time;
}

static void on_gap(void *state, const struct event *event)
{
	struct tree_holds *holds = state;

	gaps_add(&holds->gaps, event);
	gaps_add(VECTOR_REACH(&holds->cpu_gaps, event->cpu), event);
}

const struct subscription tree_hold_events[] = {
	TREE_LOCKS(NULL, NULL, NULL),
	{ GAPS, on_gap },
	{ NOTE_SUSPENDS(tree_holds, suspends) },
	{ NOTE_EXITS(tree_holds, exits) },
	{ NULL },
};
