/*
 * The level of each btrfs tree block, from btrfs_cow_block. That event names a block only when it
 * is copied, which is often after the waits for it. So these events come in an early pass.
 */
#ifndef ANALYZER_LOCKS_BLOCK_LEVELS_H
#define ANALYZER_LOCKS_BLOCK_LEVELS_H

#include "analyzer/declare/analysis.h"

/* Each block counts once, and again whenever its address is used at another level. */
#define BLOCK_USES_MAX 4000000

struct block_levels {
	const struct context *context;
	struct map blocks; /* by file system and address */
	size_t uses;
};

extern const struct subscription block_level_events[];

void block_levels_init(struct block_levels *levels, const struct context *context);
void block_levels_deinit(struct block_levels *levels);
/* The level of the block of LOCK, a tree lock's event, whose wait or hold began at START. */
key_value block_level(const struct block_levels *levels, const struct event *lock, int64_t start);

#endif
