/* Who last released each btrfs block, to tell whom a wait was for. */
#ifndef ANALYZER_LOCKS_BLOCKERS_H
#define ANALYZER_LOCKS_BLOCKERS_H

#include "analyzer/declare/analysis.h"
#include "formats/events/locking.h"

/* Each block has four of these, so it is packed. */
struct release {
	int64_t time;
	const char *comm;
	int32_t pid;
} __attribute__((packed, aligned(4)));

/*
 * At most OPEN_MAX blocks. They lie in an array and are chained by hash, because a struct map would
 * spend two to four times their size on free slots.
 */
struct block_generation {
	VECTOR(struct block_releases) blocks;
	uint32_t *chains; /* the first block of each, counted from 1 */
};

struct blockers {
	struct block_generation newer, older; /* When the newer is full, the older is dropped. */
	int64_t older_until, forgotten_until;
	uint64_t seed;
};

void blockers_init(struct blockers *blockers);
void blockers_deinit(struct blockers *blockers);
void blockers_on_release(struct blockers *blockers, const struct event *event, bool write,
			 const char *comm);
/* The last release since START by another task that ACQUISITION had to wait for, or NULL. */
const struct release *blockers_find(const struct blockers *blockers,
				    const struct event *acquisition, bool write, int64_t start);

#endif
