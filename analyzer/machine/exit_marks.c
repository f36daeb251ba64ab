#include "analyzer/machine/exit_marks.h"

#define ROOM_MIN 2048

void exit_marks_init(struct exit_marks *marks, void (*list_open)(void *owner), void *owner)
{
	*marks = (struct exit_marks){ list_open, owner, .room = ROOM_MIN };
	map_init(&marks->signs, 1, sizeof(struct exit_signs));
}

void exit_marks_deinit(struct exit_marks *marks)
{
	map_deinit(&marks->signs);
}

void exit_marks_keep(struct exit_marks *marks, int32_t pid)
{
	struct exit_signs signs = exit_signs_of(marks, pid);

	/* The more is open, the longer the listing takes, so the less often it is done. */
	marks->room++;
	if (signs.latest)
		*(struct exit_signs *)map_insert(&marks->kept, MAP_KEY(pid)) = signs;
}

void exit_marks_on_exit(void *state, const struct slice *exit)
{
	struct exit_marks *marks = state;
	struct exit_signs *signs = map_insert(&marks->signs, MAP_KEY(exit->task.pid));

	signs->latest = ++marks->count;
	if (exit->exit != EXIT_BEGUN)
		signs->latest_final = marks->count;
	if (--marks->room)
		return;
	marks->room = ROOM_MIN;
	map_init(&marks->kept, 1, sizeof(struct exit_signs));
	marks->list_open(marks->owner);
	map_deinit(&marks->signs);
	marks->signs = marks->kept;
}
