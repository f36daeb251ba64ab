/* Inflates one block whose plain size is known. */
#ifndef FORMATS_INPUT_IO_INFLATE_H
#define FORMATS_INPUT_IO_INFLATE_H

#include "util/error.h"

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZSTD,
	COMPRESSION_ZLIB,
};

/* One thread's working memory. Starts zeroed. */
struct inflater {
	struct ZSTD_DCtx_s *zstd;
};

void inflater_deinit(struct inflater *inflater);
/* Fails unless the block gives exactly PLAIN_SIZE bytes. */
struct error *inflate_block(struct inflater *inflater, enum compression compression,
			    const void *packed, size_t packed_size, void *plain,
			    size_t plain_size) MUST_CHECK;

#endif
