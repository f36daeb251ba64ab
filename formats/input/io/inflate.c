#include "formats/input/io/inflate.h"

#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

void inflater_deinit(struct inflater *inflater)
{
	ZSTD_freeDCtx(TAKE(inflater->zstd));
}

struct error *inflate_block(struct inflater *inflater, enum compression compression,
			    const void *packed, size_t packed_size, void *plain, size_t plain_size)
{
	size_t size;

	if (compression == COMPRESSION_ZSTD) {
		if (!inflater->zstd)
			inflater->zstd = ZSTD_createDCtx();
		if (!inflater->zstd)
			out_of_memory();
		size = ZSTD_decompressDCtx(inflater->zstd, plain, plain_size, packed, packed_size);
		if (ZSTD_getErrorCode(size) == ZSTD_error_memory_allocation)
			out_of_memory();
		if (ZSTD_isError(size))
			return error_new("zstd: %s", ZSTD_getErrorName(size));
	} else {
		uLongf length = plain_size;
		int result = uncompress(plain, &length, packed, packed_size);

		if (result == Z_MEM_ERROR)
			out_of_memory();
		if (result != Z_OK)
			return error_new("zlib: %s", zError(result));
		size = length;
	}
	if (size != plain_size)
		return error_new("it inflates to %zu bytes instead of %zu", size, plain_size);
	return NULL;
}
