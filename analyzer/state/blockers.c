#include "analyzer/state/blockers.h"

/* The last release, and the last one by another task than that. */
struct last_two {
	struct release last, other;
};

struct block_releases {
	struct last_two any, by_writer;
};

#define BLOCK_KEY(event)                                         \
	MAP_KEY((uintptr_t)EVENT_FIELDS(tree_lock, event)->fsid, \
		EVENT_FIELDS(tree_lock, event)->block)

void blockers_init(struct blockers *blockers)
{
	map_init(&blockers->newer, 2, sizeof(struct block_releases));
	map_init(&blockers->older, 2, sizeof(struct block_releases));
	blockers->older_until = blockers->forgotten_until = INT64_MIN;
}

void blockers_deinit(struct blockers *blockers)
{
	map_deinit(&blockers->newer);
	map_deinit(&blockers->older);
}

static void remember(struct last_two *two, struct release release)
{
	if (two->last.pid != release.pid)
		two->other = two->last;
	two->last = release;
}

void blockers_on_release(struct blockers *blockers, const struct event *event, bool write,
			 const char *comm)
{
	struct release release = { event->time, comm, event->pid, true };

	if (blockers->newer.count == OPEN_MAX) {
		map_deinit(&blockers->older);
		blockers->older = blockers->newer;
		blockers->forgotten_until = blockers->older_until;
		blockers->older_until = event->time;
		map_init(&blockers->newer, 2, sizeof(struct block_releases));
	}

	struct block_releases *releases = map_insert(&blockers->newer, BLOCK_KEY(event));

	remember(&releases->any, release);
	if (write)
		remember(&releases->by_writer, release);
}

static const struct release *find_in(const struct map *blocks, const struct event *acquisition,
				     bool write, int64_t start)
{
	const struct block_releases *releases = map_find(blocks, BLOCK_KEY(acquisition));

	if (!releases)
		return NULL;

	/* Readers do not keep a reader out. */
	const struct last_two *two = write ? &releases->any : &releases->by_writer;
	const struct release *release =
		two->last.pid == acquisition->pid ? &two->other : &two->last;

	return release->happened && release->time >= start ? release : NULL;
}

const struct release *blockers_find(const struct blockers *blockers,
				    const struct event *acquisition, bool write, int64_t start)
{
	return find_in(&blockers->newer, acquisition, write, start)
		       ?: find_in(&blockers->older, acquisition, write, start);
}
