#include "formats/input/perf/walk.h"

#include <inttypes.h>
#include <zstd.h>
#include <zstd_errors.h>

#define BUFFER_SIZE_MIN 1024
#define BUFFER_SIZE_MAX (128 << 10)
#define STEP_SIZE (128 << 10)
/* Real records shrink to a tenth, and copies of a stack that never changes to a thousandth. */
#define EXPANSION_MAX 4096

static enum frame frame_in_buffer(const struct walk *walk, struct perf_record *record)
{
	if (walk->offset < walk->buffer_start || walk->offset >= walk->buffer_end)
		return FRAME_CUT;
	return perf_frame(walk->buffer + (walk->offset - walk->buffer_start),
			  walk->buffer_end - walk->offset, walk->big_endian, record);
}

struct error *walk_peek(struct walk *walk, struct perf_record *record, enum frame *frame)
{
	while ((*frame = frame_in_buffer(walk, record)) == FRAME_CUT &&
	       (walk->buffer_end < walk->end || walk->offset < walk->buffer_start)) {
		/* A walk that leaps from record to record needs little of what follows each. */
		size_t size = walk->offset > walk->buffer_end
				      ? 0
				      : 2 * (walk->buffer_end - walk->buffer_start);

		size = MIN(MIN(MAX(size, BUFFER_SIZE_MIN), BUFFER_SIZE_MAX),
			   walk->end - walk->offset);
		walk->buffer = xrealloc(walk->buffer, size, 1);
		walk->buffer_start = walk->offset;
		walk->buffer_end = walk->offset + size;
		TRY(source_read(&walk->source, walk->offset, walk->buffer, size));
	}
	return NULL;
}

struct unpacker {
	struct perf_file *file;
	ZSTD_DCtx *zstd;
	/* A record may begin in one compressed record and end in another, with plain ones between.
	 */
	VECTOR(uint8_t) partial;
	VECTOR(uint8_t) whole;
	uint64_t unpacked;
	const char *damage;
};

static void unpacker_scope_end(struct unpacker *unpacker)
{
	ZSTD_freeDCtx(unpacker->zstd);
	free(unpacker->partial.at);
	free(unpacker->whole.at);
}

static struct error *flush(struct unpacker *unpacker)
{
	size_t size = unpacker->whole.count;

	unpacker->whole.count = 0;
	return spool_write(unpacker->file->spool, unpacker->whole.at, size);
}

static struct error *keep(struct unpacker *unpacker, const uint8_t *records, size_t size)
{
	VECTOR_RESERVE(&unpacker->whole, size);
	memcpy(unpacker->whole.at + unpacker->whole.count, records, size);
	unpacker->whole.count += size;
	return unpacker->whole.count >= STEP_SIZE ? flush(unpacker) : NULL;
}

static struct error *keep_whole_records(struct unpacker *unpacker)
{
	uint8_t *start = unpacker->partial.at;
	struct perf_record record;
	enum frame frame;
	size_t size = 0;

	while ((frame = perf_frame(start + size, unpacker->partial.count - size,
				   unpacker->file->big_endian, &record)) == FRAME_WHOLE)
		size += record.size;
	if (frame == FRAME_BAD)
		unpacker->damage = "it does not unpack to records";
	TRY(keep(unpacker, start, size));
	unpacker->partial.count -= size;
	memmove(start, start + size, unpacker->partial.count);
	return NULL;
}

static struct error *unpack_record(struct unpacker *unpacker, struct perf_record *record)
{
	struct cursor *body = &record->body;
	uint64_t size = record->type == RECORD_COMPRESSED2 ? cursor_number(body, 8) : body->left;
	ZSTD_inBuffer in = { cursor_take(body, size), size };
	bool more = in.src;

	if (!in.src)
		unpacker->damage = "its size makes no sense";
	while (more && !unpacker->damage) {
		VECTOR_RESERVE(&unpacker->partial, STEP_SIZE);

		ZSTD_outBuffer out = { unpacker->partial.at + unpacker->partial.count, STEP_SIZE };
		size_t result = ZSTD_decompressStream(unpacker->zstd, &out, &in);

		if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
			out_of_memory();
		if (ZSTD_isError(result))
			unpacker->damage = ZSTD_getErrorName(result);
		unpacker->partial.count += out.pos;
		unpacker->unpacked += out.pos;
		if (unpacker->unpacked / EXPANSION_MAX > unpacker->file->source.size)
			return error_new("it unpacks to over %d times its size, which is the limit",
					 EXPANSION_MAX);
		TRY(keep_whole_records(unpacker));
		more = in.pos < in.size || out.pos == out.size;
	}
	return NULL;
}

static struct error *unpack_next(struct unpacker *unpacker, struct walk *walk)
{
	struct perf_record record;
	enum frame frame;

	TRY(walk_peek(walk, &record, &frame));
	if (frame != FRAME_WHOLE) {
		unpacker->damage = frame == FRAME_CUT ? "it is cut short" : "it is no record";
		return NULL;
	}

	uint64_t payload = perf_payload_size(&record);

	if (payload > walk->end - walk->offset - record.size)
		unpacker->damage = "it is cut short";
	else if (record.type == RECORD_COMPRESSED || record.type == RECORD_COMPRESSED2)
		TRY(unpack_record(unpacker, &record));
	else if (!payload)
		TRY(keep(unpacker, record.body.at - RECORD_HEADER_SIZE, record.size));
	if (!unpacker->damage)
		walk->offset += record.size + payload;
	return NULL;
}

struct error *walk_unpack(struct walk *walk, struct perf_file *file)
{
	SCOPED(unpacker) struct unpacker unpacker = { file, ZSTD_createDCtx() };

	if (!unpacker.zstd)
		out_of_memory();
	TRY(spool_create(&file->spool));
	while (walk->offset < walk->end && !unpacker.damage)
		TRY(unpack_next(&unpacker, walk));
	if (!unpacker.damage && unpacker.partial.count)
		unpacker.damage = "it is cut short";
	if (unpacker.damage && !file->data_cut)
		recording_damage(file->recording,
				 "the compressed data cannot be read from offset %" PRIu64
				 " on: %s",
				 walk->offset, unpacker.damage);
	file->data_cut |= unpacker.damage != NULL;
	return flush(&unpacker);
}
