/* Gets a buffer's pages out of the file, a few at a time. */
#ifndef FORMATS_INPUT_RING_CHUNKS_H
#define FORMATS_INPUT_RING_CHUNKS_H

#include "formats/input/ring/ring.h"

/* One compressed chunk, or a run of plain pages. */
struct chunk {
	uint64_t offset;
	size_t stored_size, plain_size;
	struct error *damage; /* if set, this stands for pages that cannot be found */
};

/* How much of a buffer chunk_next() has handed out. Starts zeroed. */
struct chunk_cursor {
	struct chunk following; /* the last sound header that was seen ahead, to save a read */
	uint64_t used;
	uint32_t chunks;
	bool ended;
	bool miscounted; /* it has passed over damage, which may have held several chunks */
};

/* One thread's working memory. Starts zeroed. */
struct chunk_loader {
	struct inflater inflater;
	VECTOR(uint8_t) packed, plain;
};

/* Whether a compressed chunk seems to start at OFFSET. If so, CHUNK describes it. */
bool chunk_peek(const struct ring_buffer *buffer, uint64_t offset, struct chunk *chunk);
/* Finds the next chunk, of about PLAIN_SIZE bytes where there is a choice. False at the end. */
bool chunk_next(const struct ring_buffer *buffer, struct chunk_cursor *cursor, size_t plain_size,
		struct chunk *chunk);
/* Leaves the chunk's pages in loader->plain. The last one may be cut short. */
struct error *chunk_load(struct chunk_loader *loader, const struct ring_buffer *buffer,
			 const struct chunk *chunk) MUST_CHECK;
/* Gets the first 8 bytes of the page that follows CHUNK. False if there is none to be had. */
bool chunk_following_stamp(const struct ring_buffer *buffer, const struct chunk *chunk,
			   uint8_t stamp[8]);
void chunk_loader_deinit(struct chunk_loader *loader);

#endif
