/*
 * Work done ahead by threads and handed over in order. There are one or more lanes, each a sequence
 * of pieces, and each with a fixed number of slots to prepare pieces in, which bounds the memory.
 * The consumer is one of the threads. Where those are few, it prepares a piece rather than wait.
 */
#ifndef UTIL_PREFETCH_H
#define UTIL_PREFETCH_H

#include <stdbool.h>
#include <stddef.h>

#include "util/memory.h"

struct prefetch_plan {
	void *context;
	size_t lanes;
	size_t depth; /* slots a lane; the consumer holds one of them */
	size_t slot_size; /* slots start zeroed, and are reused as they were left */
	unsigned int threads; /* the consumer included */
	bool is_serial; /* a lane's next piece is claimed only once the last has been prepared */
	/* Picks LANE's next piece, or returns false at its end. One at a time for a lane, in order.
	 */
	bool (*claim)(void *context, size_t lane, void *slot);
	/* Prepares the claimed piece, beside any other. THREAD is below `threads`. */
	void (*prepare)(void *context, unsigned int thread, void *slot);
	/* Frees what a slot holds, at the end. */
	void (*release)(void *slot);
};

struct prefetch;

struct prefetch *prefetch_create(const struct prefetch_plan *plan);
/* Waits only for the pieces that are being prepared. */
void prefetch_destroy(struct prefetch *prefetch);
DEFINE_SCOPED(prefetch)
/* LANE's next slot, which holds until the next call for that lane; NULL at its end. */
void *prefetch_next(struct prefetch *prefetch, size_t lane);

#endif
