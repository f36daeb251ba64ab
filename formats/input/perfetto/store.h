/*
 * Bytes that are added once and then read at any offset, by any thread. The latest stay in memory
 * and the others go to a spool, so a short trace needs no temporary file and a long one no memory.
 */
#ifndef FORMATS_INPUT_PERFETTO_STORE_H
#define FORMATS_INPUT_PERFETTO_STORE_H

#include "formats/input/io/spool.h"

/* Starts zeroed. */
struct store {
	struct spool *spool;
	uint64_t spooled;
	VECTOR(uint8_t) latest;
};

void store_deinit(struct store *store);
/* Appends, and tells where. */
struct error *store_add(struct store *store, const void *bytes, size_t size,
			uint64_t *offset) MUST_CHECK;
/* The bytes have to lie within those of one store_add(). */
struct error *store_read(const struct store *store, uint64_t offset, void *to,
			 size_t size) MUST_CHECK;

#endif
