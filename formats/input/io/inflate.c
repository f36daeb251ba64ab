#include "formats/input/io/inflate.h"

#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "formats/input/io/quick_inflate.h"

#define STREAM_STEP (64 << 10)

void inflater_deinit(struct inflater *inflater)
{
	ZSTD_freeDCtx(TAKE(inflater->zstd));
	free(TAKE(inflater->isal));
}

static bool inflate_block_quickly(struct inflater *inflater, const void *packed, size_t packed_size,
				  void *plain, size_t *size)
{
	struct quick_inflater quick = { inflater->isal, .packed = packed,
					.packed_size = packed_size };
	enum quick_result result = quick_inflate(&quick, plain, size);

	inflater->isal = quick.state;
	return result == QUICK_ENDED;
}

struct error *inflate_block(struct inflater *inflater, enum compression compression,
			    const void *packed, size_t packed_size, void *plain, size_t plain_size)
{
	size_t size = plain_size;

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
	} else if (!inflate_block_quickly(inflater, packed, packed_size, plain, &size)) {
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

static struct error *inflate_zstd_stream(ZSTD_inBuffer in, size_t limit, struct inflated *plain)
{
	ZSTD_DCtx *zstd = ZSTD_createDCtx();
	size_t result;
	bool is_full;

	if (!zstd)
		out_of_memory();
	do {
		VECTOR_RESERVE(plain, STREAM_STEP);

		ZSTD_outBuffer out = { plain->at + plain->count, STREAM_STEP };

		result = ZSTD_decompressStream(zstd, &out, &in);
		plain->count += out.pos;
		is_full = result && out.pos == out.size;
	} while (!ZSTD_isError(result) && plain->count <= limit && (is_full || in.pos < in.size));
	ZSTD_freeDCtx(zstd);
	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		out_of_memory();
	if (!result)
		return NULL;
	return error_new("zstd: %s",
			 ZSTD_isError(result) ? ZSTD_getErrorName(result) : "the data ends early");
}

static bool inflate_stream_quickly(const void *packed, size_t packed_size, size_t limit,
				   struct inflated *plain)
{
	SCOPED(free) struct quick_inflater quick = { .packed = packed, .packed_size = packed_size };
	size_t before = plain->count;

	for (size_t size = STREAM_STEP; size == STREAM_STEP && plain->count <= limit;) {
		VECTOR_RESERVE(plain, STREAM_STEP);

		enum quick_result result = quick_inflate(&quick, plain->at + plain->count, &size);

		if (result == QUICK_GIVES_UP)
			break;
		plain->count += size;
		if (result == QUICK_ENDED)
			return true;
	}
	plain->count = before;
	return false;
}

static struct error *inflate_zlib_stream(z_stream *stream, size_t limit, struct inflated *plain)
{
	/* The 32 lets it take gzip's header as well as its own. */
	int result = inflateInit2(stream, MAX_WBITS + 32);

	while (result == Z_OK && plain->count <= limit) {
		VECTOR_RESERVE(plain, STREAM_STEP);
		stream->next_out = plain->at + plain->count;
		stream->avail_out = STREAM_STEP;
		result = inflate(stream, Z_NO_FLUSH);
		plain->count += STREAM_STEP - stream->avail_out;
	}
	inflateEnd(stream);
	if (result == Z_MEM_ERROR)
		out_of_memory();
	if (result == Z_STREAM_END)
		return NULL;
	return error_new("zlib: %s",
			 result == Z_BUF_ERROR ? "the data ends early" : zError(result));
}

struct error *inflate_stream(enum compression compression, const void *packed, size_t packed_size,
			     size_t limit, struct inflated *plain)
{
	if (compression == COMPRESSION_ZSTD)
		return inflate_zstd_stream((ZSTD_inBuffer){ packed, packed_size }, limit, plain);
	if (inflate_stream_quickly(packed, packed_size, limit, plain))
		return NULL;
	return inflate_zlib_stream(
		&(z_stream){ .next_in = (Bytef *)packed, .avail_in = packed_size }, limit, plain);
}
