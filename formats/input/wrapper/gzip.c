#include <inttypes.h>
#include <stdatomic.h>
#include <zlib.h>

#include "formats/input/io/quick_inflate.h"
#include "formats/input/wrapper/wrapper.h"
#include "util/relay.h"
#include "util/text.h"

#define GZIP_MAGIC "\x1f\x8b\x08"
/* zlib's way to ask for gzip's header and trailer. */
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

static bool gzip_recognize(const uint8_t *head, size_t size)
{
	return HAS_MAGIC(head, size, GZIP_MAGIC);
}

static void stream_scope_end(z_stream *stream)
{
	inflateEnd(stream);
}

static void report_failure(struct unpacking *unpacking, const z_stream *stream, int status,
			   uint64_t offset)
{
	const char *cause = stream->msg ?: zError(status);

	if (status == Z_BUF_ERROR)
		unpacking_damage(unpacking, "the gzip data is cut short at byte %" PRIu64, offset);
	else if (text_equal(cause, "incorrect data check"))
		unpacking_damage(unpacking, "the gzip data fails its checksum, so any part of what "
					    "it gave may be wrong");
	else
		unpacking_damage(unpacking, "the gzip data is corrupt before byte %" PRIu64 " (%s)",
				 offset, cause);
}

/*
 * Moves *OFFSET to the next member, or to the end. Padding, or a shell's prompt that was saved with
 * the data, may follow the last one; anything longer could be a member that has lost its header.
 */
static struct error *find_next_member(struct unpacking *unpacking, uint64_t *offset, uint8_t *block)
{
	const size_t prompt_room = 256;
	uint64_t end = *offset, stray = 0;

	if (unpacking->packed->size - *offset >= strlen(GZIP_MAGIC)) {
		TRY(source_read(unpacking->packed, *offset, block, strlen(GZIP_MAGIC)));
		if (gzip_recognize(block, strlen(GZIP_MAGIC)))
			return NULL;
	}
	for (size_t size = 1; size && stray <= prompt_room;) {
		TRY(unpacking_read(unpacking, offset, block, &size));
		for (size_t i = 0; i < size; i++)
			stray += block[i] == (uint8_t)GZIP_MAGIC[0] ? prompt_room + 1
								    : block[i] != 0;
	}
	if (stray > prompt_room)
		unpacking_damage(unpacking, "what follows byte %" PRIu64 " is not gzip data", end);
	*offset = unpacking->packed->size;
	return NULL;
}

static struct error *unpack_with_zlib(struct unpacking *unpacking)
{
	SCOPED(free) uint8_t *packed = xcalloc(2, WRAPPER_BLOCK);
	uint8_t *plain = packed + WRAPPER_BLOCK;
	SCOPED(stream) z_stream stream = { 0 };
	uint64_t offset = 0;

	if (inflateInit2(&stream, GZIP_WINDOW_BITS) != Z_OK)
		out_of_memory();
	for (;;) {
		if (!stream.avail_in) {
			size_t size;

			TRY(unpacking_read(unpacking, &offset, packed, &size));
			stream.next_in = packed;
			stream.avail_in = size;
		}
		stream.next_out = plain;
		stream.avail_out = WRAPPER_BLOCK;

		int status = inflate(&stream, Z_NO_FLUSH);
		uint64_t reached = offset - stream.avail_in;

		if (status == Z_MEM_ERROR)
			out_of_memory();
		TRY(unpacking_write(unpacking, plain, WRAPPER_BLOCK - stream.avail_out));
		if (status == Z_STREAM_END) {
			TRY(find_next_member(unpacking, &reached, plain));
			if (reached == unpacking->packed->size)
				return NULL;
			inflateReset(&stream);
		} else if (status != Z_OK) {
			report_failure(unpacking, &stream, status, reached);
			return NULL;
		}
	}
}

/* Writing the temporary file takes almost as long as inflating, so another thread does that. */
struct writing {
	struct unpacking *unpacking;
	struct error *error;
	atomic_bool has_failed;
};

struct plain_block {
	size_t size;
	uint8_t bytes[WRAPPER_BLOCK];
};

static void write_block(void *context, size_t reader UNUSED, const void *data)
{
	struct writing *writing = context;
	const struct plain_block *block = data;

	if (!writing->error)
		writing->error = unpacking_write(writing->unpacking, block->bytes, block->size);
	writing->has_failed = writing->error;
}

/* Whether the file is sound members and nothing else. */
static bool inflate_members(struct writing *writing, struct relay *relay)
{
	SCOPED(free) struct quick_inflater quick = { .is_gzip = true };
	SCOPED(free) uint8_t *packed = xrealloc(NULL, WRAPPER_BLOCK, 1);
	uint64_t offset = 0, end = writing->unpacking->packed->size;

	while (!writing->has_failed) {
		if (!quick.packed_size) {
			SCOPED(error)
			struct error *error = unpacking_read(writing->unpacking, &offset, packed,
							     &quick.packed_size);

			if (error)
				return false;
			quick.packed = packed;
		}

		struct plain_block *block = relay_block(relay);

		block->size = WRAPPER_BLOCK;

		enum quick_result result = quick_inflate(&quick, block->bytes, &block->size);

		if (result == QUICK_GIVES_UP || (result == QUICK_GOES_ON && !block->size &&
						 !quick.packed_size && offset == end))
			return false;
		relay_send(relay);
		if (result != QUICK_ENDED)
			continue;
		offset -= quick.packed_size;
		if (offset == end)
			return true;
		quick.packed_size = quick.has_begun = false;
	}
	return false;
}

static struct error *gzip_unpack(struct unpacking *unpacking)
{
	struct writing writing = { unpacking };
	uint64_t allowance = *unpacking->allowance;
	struct relay *relay = relay_create(&(struct relay_plan){
		&writing, 1, 8, sizeof(struct plain_block), write_block, unpacking->threads <= 1 });
	bool is_sound = inflate_members(&writing, relay);

	relay_destroy(relay);
	if (is_sound || writing.error)
		return writing.error;
	if (unpacking->folder->spool)
		spool_destroy(TAKE(unpacking->folder->spool));
	*unpacking->allowance = allowance;
	return unpack_with_zlib(unpacking);
}

const struct wrapper gzip_wrapper = {
	.name = "gzip",
	.recognize = gzip_recognize,
	.unpack = gzip_unpack,
};
