/* Reads, inflates and decodes some of a ring's buffers ahead of their use, on several threads. */
#ifndef FORMATS_INPUT_RING_DECODE_AHEAD_H
#define FORMATS_INPUT_RING_DECODE_AHEAD_H

#include "formats/input/ring/chunks.h"
#include "formats/input/ring/pages.h"

struct decoded_chunk {
	const struct ring_buffer *buffer;
	struct chunk chunk;
	struct pages pages;
};

struct decode_ahead;

struct error *decode_ahead_create(const struct ring *ring, const struct ring_buffer *buffers,
				  size_t count, const struct request *request,
				  struct decode_ahead **ret) MUST_CHECK;
/*
 * Leaves the decoders' warnings in the recording, if all pieces were taken. Otherwise they would
 * depend on how far the threads had got.
 */
void decode_ahead_destroy(struct decode_ahead *pieces);
DEFINE_SCOPED(decode_ahead)

/* The next piece of buffers[INDEX], which holds until the next call for it; NULL at its end. */
struct decoded_chunk *decode_ahead_next(struct decode_ahead *pieces, size_t index);

#endif
