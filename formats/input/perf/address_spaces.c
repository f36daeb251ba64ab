#include "formats/input/perf/address_spaces.h"

struct address_space {
	VECTOR(struct mapping) mappings; /* by address; none overlap */
	size_t thread_count;
};

static struct address_space *find_space(const struct address_spaces *spaces, int32_t tgid)
{
	return map_find(&spaces->processes, MAP_KEY((uint32_t)tgid));
}

static struct address_space *reach_space(struct address_spaces *spaces, int32_t tgid)
{
	return map_insert(&spaces->processes, MAP_KEY((uint32_t)tgid));
}

static void unmap_all(struct address_spaces *spaces, struct address_space *space)
{
	spaces->mapping_count -= space->mappings.count;
	free(space->mappings.at);
	*space = (struct address_space){ .thread_count = space->thread_count };
}

void address_spaces_init(struct address_spaces *spaces)
{
	*spaces = (struct address_spaces){ 0 };
	map_init(&spaces->processes, 1, sizeof(struct address_space));
	map_init(&spaces->threads, 1, sizeof(int32_t));
}

void address_spaces_deinit(struct address_spaces *spaces)
{
	MAP_EACH(struct address_space, space, &spaces->processes)
		free(space->mappings.at);
	map_deinit(&spaces->processes);
	map_deinit(&spaces->threads);
}

/* Puts the COUNT mappings at ADDED in the place of those from FIRST up to END. */
static void splice(struct address_spaces *spaces, struct address_space *space, size_t first,
		   size_t end, const struct mapping *added, size_t count)
{
	VECTOR_RESERVE(&space->mappings, count);

	struct mapping *at = space->mappings.at;

	memmove(at + first + count, at + end, (space->mappings.count - end) * sizeof(*at));
	memcpy(at + first, added, count * sizeof(*at));
	space->mappings.count += count - (end - first);
	spaces->mapping_count += count - (end - first);
}

void address_spaces_map(struct address_spaces *spaces, int32_t tgid, const struct mapping *mapping)
{
	if (mapping->end <= mapping->start)
		return;

	struct address_space *space = reach_space(spaces, tgid);
	const struct mapping *old = space->mappings.at;
	size_t first = COUNT_BEFORE(old, space->mappings.count, item->end <= mapping->start);
	size_t end = COUNT_BEFORE(old, space->mappings.count, item->start < mapping->end);
	struct mapping parts[3];
	size_t count = 0;

	if (first < end && old[first].start < mapping->start) {
		parts[count] = old[first];
		parts[count++].end = mapping->start;
	}
	parts[count++] = *mapping;
	if (first < end && old[end - 1].end > mapping->end) {
		parts[count] = old[end - 1];
		parts[count].offset += mapping->end - parts[count].start;
		parts[count++].start = mapping->end;
	}
	splice(spaces, space, first, end, parts, count);
}

void address_spaces_fork(struct address_spaces *spaces, int32_t parent, int32_t child)
{
	struct address_space *copy = reach_space(spaces, child);
	const struct address_space *original = find_space(spaces, parent);

	unmap_all(spaces, copy);
	if (original && original->mappings.count)
		splice(spaces, copy, 0, 0, original->mappings.at, original->mappings.count);
}

void address_spaces_exec(struct address_spaces *spaces, int32_t tgid)
{
	unmap_all(spaces, reach_space(spaces, tgid));
}

void address_spaces_add_thread(struct address_spaces *spaces, int32_t tgid, int32_t tid)
{
	const int32_t *known = map_find(&spaces->threads, MAP_KEY((uint32_t)tid));

	if (known && *known == tgid)
		return;
	/* The exit of an earlier thread with this id may have been lost. */
	address_spaces_exit(spaces, tid);
	*(int32_t *)map_insert(&spaces->threads, MAP_KEY((uint32_t)tid)) = tgid;
	reach_space(spaces, tgid)->thread_count++;
}

void address_spaces_exit(struct address_spaces *spaces, int32_t tid)
{
	int32_t *known = map_find(&spaces->threads, MAP_KEY((uint32_t)tid));

	if (!known)
		return;

	int32_t tgid = *known;

	map_remove(&spaces->threads, known);
	if (--reach_space(spaces, tgid)->thread_count)
		return;

	int32_t *oldest = &spaces->ended[spaces->ended_count++ % ENDED_PROCESSES_KEPT];
	struct address_space *space = find_space(spaces, *oldest);

	/* A new process may have got its id since. */
	if (space && !space->thread_count) {
		unmap_all(spaces, space);
		map_remove(&spaces->processes, space);
	}
	*oldest = tgid;
}

const struct mapping *address_spaces_find(const struct address_spaces *spaces, int32_t tgid,
					  uint64_t address)
{
	const struct address_space *space = find_space(spaces, tgid);

	if (!space)
		return NULL;

	const struct mapping *all = space->mappings.at;
	size_t below = COUNT_BEFORE(all, space->mappings.count, item->start <= address);

	return below && address < all[below - 1].end ? &all[below - 1] : NULL;
}
