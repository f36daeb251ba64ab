#include "analyzer/locks/tree_holds.h"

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
	lock_conflicts_init(&holds->conflicts);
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
	lock_conflicts_deinit(&holds->conflicts);
	free(holds->cpu_gaps.at);
}

void tree_holds_clear(struct tree_holds *holds)
{
	MAP_EACH(struct hold, open, &holds->open)
		holds->replaced[open->write]++;
	map_clear(&holds->open);
	memset(holds->conflicts.open, 0, sizeof(holds->conflicts.open));
}

bool tree_holds_refute(const struct tree_holds *holds, const struct hold *open)
{
	return open->is_refuted ||
	       lock_conflicts_refute(&holds->conflicts, &open->acquisition, open->write);
}

void tree_holds_note_conflict(struct tree_holds *holds, const struct event *event)
{
	if (holds->conflicts.latest.count >= MAX(holds->open.mask, 1024)) {
		MAP_EACH(struct hold, open, &holds->open)
			open->is_refuted = tree_holds_refute(holds, open);
		map_clear(&holds->conflicts.latest);
	}
	lock_conflicts_remember(&holds->conflicts, event, holds->writes[event->type]);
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
