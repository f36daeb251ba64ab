/*
 * One thread fills blocks, and several readers each take every block, in order, on a thread of
 * their own. There is a fixed number of blocks, so the slowest reader sets the pace.
 */
#ifndef UTIL_RELAY_H
#define UTIL_RELAY_H

#include <stdbool.h>

#include "util/memory.h"

struct relay_plan {
	void *context;
	size_t readers;
	size_t depth, block_size; /* blocks start zeroed, and are reused as they were left */
	void (*read)(void *context, size_t reader, const void *block);
	bool is_threadless; /* The sender does the readers' work itself. */
};

struct relay;

struct relay *relay_create(const struct relay_plan *plan);
/* Waits until every reader has taken all blocks that were sent. */
void relay_destroy(struct relay *relay);

/* The block to fill next. It may have to wait for the readers. */
void *relay_block(struct relay *relay);
/* Hands that block to the readers. */
void relay_send(struct relay *relay);

#endif
