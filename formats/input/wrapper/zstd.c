#include <inttypes.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "formats/input/wrapper/wrapper.h"
#include "util/bytes.h"

static bool zstd_recognize(const uint8_t *head, size_t size)
{
	uint32_t magic = size >= 4 ? load_u32(head, false) : 0;

	/* pzstd starts with a skippable frame. */
	return magic == ZSTD_MAGICNUMBER ||
	       (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

static void context_scope_end(ZSTD_DCtx **context)
{
	ZSTD_freeDCtx(*context);
}

static void report_failure(struct unpacking *unpacking, size_t status, uint64_t offset)
{
	if (ZSTD_getErrorCode(status) == ZSTD_error_checksum_wrong)
		unpacking_damage(unpacking, "the zstd data fails its checksum, so any part of what "
					    "it gave may be wrong");
	else if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
		unpacking_damage(unpacking,
				 "the zstd data needs a window of more than 128 MiB, "
				 "which is the limit; unpack it with 'zstd -d --long=31'");
	else
		unpacking_damage(unpacking, "the zstd data is corrupt after byte %" PRIu64 " (%s)",
				 offset, ZSTD_getErrorName(status));
}

static struct error *zstd_unpack(struct unpacking *unpacking)
{
	SCOPED(free) uint8_t *packed = xcalloc(2, WRAPPER_BLOCK);
	SCOPED(context) ZSTD_DCtx *context = ZSTD_createDCtx();
	ZSTD_inBuffer in = { packed };
	uint64_t offset = 0;
	size_t wanted = 1; /* 0 between frames */

	if (!context)
		out_of_memory();
	for (;;) {
		if (in.pos == in.size) {
			TRY(unpacking_read(unpacking, &offset, packed, &in.size));
			in.pos = 0;
		}

		/*
		 * After an error, zstd does not say how much it wrote. Giving it one block at a
		 * time keeps all that came before the damage.
		 */
		ZSTD_inBuffer step = { packed, MIN(in.size, in.pos + MAX(wanted, 5) - 4), in.pos };
		ZSTD_outBuffer out = { packed + WRAPPER_BLOCK, WRAPPER_BLOCK };
		size_t status = ZSTD_decompressStream(context, &out, &step);

		if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
			return unpacking_lacks_memory(zstd_wrapper.name);
		if (ZSTD_isError(status)) {
			report_failure(unpacking, status, offset - in.size + in.pos);
			return NULL;
		}
		if (!in.size && !out.pos)
			break;
		TRY(unpacking_write(unpacking, out.dst, out.pos));
		in.pos = step.pos;
		wanted = status;
	}
	if (wanted)
		unpacking_damage(unpacking, "the zstd data is cut short at byte %" PRIu64, offset);
	return NULL;
}

const struct wrapper zstd_wrapper = {
	.name = "zstd",
	.recognize = zstd_recognize,
	.unpack = zstd_unpack,
};
