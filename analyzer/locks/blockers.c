#include "analyzer/locks/blockers.h"

#define CHAIN_BITS 17

/* The last release, and the last one by another task than that. */
struct last_two {
	struct release last, other;
};

struct block_releases {
	uint64_t block;
	const char *fsid;
	struct last_two any, by_writer;
	uint32_t next; /* in its chain, counted from 1 */
};

void blockers_init(struct blockers *blockers)
{
	*blockers = (struct blockers){ .older_until = INT64_MIN,
				       .forgotten_until = INT64_MIN,
				       .seed = map_seed() };
}

static void generation_deinit(struct block_generation *generation)
{
	free(generation->blocks.at);
	free(generation->chains);
}

void blockers_deinit(struct blockers *blockers)
{
	generation_deinit(&blockers->newer);
	generation_deinit(&blockers->older);
}

static size_t chain_of(const struct blockers *blockers, const struct tree_lock *lock)
{
	return map_hash(blockers->seed, MAP_KEY(lock->block, (uintptr_t)lock->fsid)) >>
	       (64 - CHAIN_BITS);
}

static struct block_releases *find_block(const struct block_generation *generation, size_t chain,
					 const struct tree_lock *lock)
{
	for (uint32_t next = generation->chains ? generation->chains[chain] : 0; next;) {
		struct block_releases *releases = &generation->blocks.at[next - 1];

		if (releases->block == lock->block && releases->fsid == lock->fsid)
			return releases;
		next = releases->next;
	}
	return NULL;
}

static struct block_releases *add_block(struct block_generation *generation, size_t chain,
					const struct tree_lock *lock)
{
	const struct last_two none = { { .time = INT64_MIN }, { .time = INT64_MIN } };
	struct block_releases *releases = VECTOR_PUSH(&generation->blocks);

	if (!generation->chains)
		generation->chains = xcalloc(1 << CHAIN_BITS, sizeof(*generation->chains));
	*releases = (struct block_releases){ lock->block, lock->fsid, none, none,
					     generation->chains[chain] };
	generation->chains[chain] = generation->blocks.count;
	return releases;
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
	const struct tree_lock *lock = EVENT_FIELDS(tree_lock, event);
	struct release release = { event->time, comm, event->pid };
	size_t chain = chain_of(blockers, lock);

	if (blockers->newer.blocks.count == OPEN_MAX) {
		generation_deinit(&blockers->older);
		blockers->older = blockers->newer;
		blockers->newer = (struct block_generation){ 0 };
		blockers->forgotten_until = blockers->older_until;
		blockers->older_until = event->time;
	}

	struct block_releases *releases = find_block(&blockers->newer, chain, lock)
						  ?: add_block(&blockers->newer, chain, lock);

	remember(&releases->any, release);
	if (write)
		remember(&releases->by_writer, release);
}

static const struct release *find_in(const struct block_generation *generation, size_t chain,
				     const struct event *acquisition, bool write, int64_t start)
{
	const struct block_releases *releases =
		find_block(generation, chain, EVENT_FIELDS(tree_lock, acquisition));

	if (!releases)
		return NULL;

	/* Readers do not keep a reader out. */
	const struct last_two *two = write ? &releases->any : &releases->by_writer;
	const struct release *release =
		two->last.pid == acquisition->pid ? &two->other : &two->last;

	return release->time >= start ? release : NULL;
}

const struct release *blockers_find(const struct blockers *blockers,
				    const struct event *acquisition, bool write, int64_t start)
{
	size_t chain = chain_of(blockers, EVENT_FIELDS(tree_lock, acquisition));

	return find_in(&blockers->newer, chain, acquisition, write, start)
		       ?: find_in(&blockers->older, chain, acquisition, write, start);
}
