/*
 * ISA-L inflates three times as fast as zlib, but says little about damage. So it only ever says
 * that data is sound, and zlib gets a second look at all else. Without ISA-L, that is everything.
 */
#ifndef FORMATS_INPUT_IO_QUICK_INFLATE_H
#define FORMATS_INPUT_IO_QUICK_INFLATE_H

#include <stdbool.h>
#include <stdint.h>

#include "util/memory.h"

enum quick_result {
	QUICK_GOES_ON, /* It has used up its input, or its room. */
	QUICK_ENDED, /* with the right checksum */
	QUICK_GIVES_UP,
};

/* Starts zeroed; free `state`. */
struct quick_inflater {
	struct inflate_state *state;
	bool is_gzip; /* and not in zlib's own wrapping */
	bool has_begun; /* Clear it for the next stream. */
	const uint8_t *packed;
	size_t packed_size;
};

/*
 * Takes from `packed`, and sets *SIZE from the room at PLAIN to the bytes that it gave. At the end,
 * `packed_size` is the number of bytes that follow the stream.
 */
enum quick_result quick_inflate(struct quick_inflater *inflater, void *plain, size_t *size);

#endif
