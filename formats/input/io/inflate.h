/* Inflates one block that is at hand as a whole. */
#ifndef FORMATS_INPUT_IO_INFLATE_H
#define FORMATS_INPUT_IO_INFLATE_H

#include <stdint.h>

#include "util/error.h"

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZSTD,
	COMPRESSION_ZLIB,
};

/* One thread's working memory. Starts zeroed. */
struct inflater {
	struct ZSTD_DCtx_s *zstd;
	struct inflate_state *isal;
};

void inflater_deinit(struct inflater *inflater);
/* Fails unless the block gives exactly PLAIN_SIZE bytes. */
struct error *inflate_block(struct inflater *inflater, enum compression compression,
			    const void *packed, size_t packed_size, void *plain,
			    size_t plain_size) MUST_CHECK;

/* Starts zeroed; free `at`. */
struct inflated {
	uint8_t *at;
	size_t count, capacity;
};

/*
 * For a block that does not state its plain size. It stops once PLAIN has more than LIMIT bytes.
 * After an error, PLAIN holds what came before it.
 */
struct error *inflate_stream(enum compression compression, const void *packed, size_t packed_size,
			     size_t limit, struct inflated *plain) MUST_CHECK;

#endif
