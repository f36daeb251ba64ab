/* Reads, inflates and decodes some of a ring's buffers ahead of their use, on several threads. */
#ifndef FORMATS_INPUT_RING_PIECES_H
#define FORMATS_INPUT_RING_PIECES_H

#include "formats/input/ring/chunks.h"
#include "formats/input/ring/pages.h"

struct piece {
	const struct ring_buffer *buffer;
	struct chunk chunk;
	struct pages pages;
};

struct pieces;

struct error *pieces_create(const struct ring *ring, const struct ring_buffer *buffers,
			    size_t count, const struct request *request,
			    struct pieces **ret) MUST_CHECK;
/* Leaves the decoders' warnings in the recording. */
void pieces_destroy(struct pieces *pieces);
DEFINE_SCOPED(pieces)

/* The next piece of buffers[INDEX], which holds until the next call for it; NULL at its end. */
struct piece *pieces_next(struct pieces *pieces, size_t index);

#endif
