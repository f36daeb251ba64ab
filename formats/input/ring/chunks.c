#include "formats/input/ring/chunks.h"

#include <zstd.h>

#include "formats/input/io/resync.h"
#include "util/bytes.h"

/* A chunk is recognised by this many bytes: its two sizes and the start of its compressed data. */
#define CHUNK_SIGN_SIZE (CHUNK_HEADER_SIZE + 4)

static struct error *next_plain(const struct ring_buffer *buffer, struct chunk_cursor *cursor,
				size_t plain_size, struct chunk *chunk)
{
	if (chunk->offset >= buffer->source.size)
		return error_new("the file ends early");

	uint64_t left = MIN(buffer->size - cursor->used, buffer->source.size - chunk->offset);

	chunk->stored_size = MIN(left, MAX(plain_size / buffer->page_size, 1) * buffer->page_size);
	chunk->plain_size = chunk->stored_size;
	cursor->used += chunk->stored_size;
	return NULL;
}

static bool has_magic(enum compression compression, const uint8_t *data)
{
	if (compression == COMPRESSION_ZSTD)
		return load_u32(data, false) == ZSTD_MAGICNUMBER;
	/* RFC 1950: the method is deflate, and the first two bytes carry their own check. */
	return (data[0] & 0x8f) == 8 && load_u16(data, true) % 31 == 0;
}

static bool starts_chunk(const void *context, const uint8_t *bytes, uint64_t offset UNUSED)
{
	const struct ring_buffer *buffer = context;
	uint32_t stored = load_u32(bytes, buffer->big_endian);
	uint32_t plain = load_u32(bytes + 4, buffer->big_endian);

	/* No page is smaller than this, and all are powers of two. */
	return stored && plain && plain % 128 == 0 && MAX(stored, plain) <= CHUNK_MAX_SIZE &&
	       has_magic(buffer->compression, bytes + CHUNK_HEADER_SIZE);
}

bool chunk_peek(const struct ring_buffer *buffer, uint64_t offset, struct chunk *chunk)
{
	uint8_t sign[CHUNK_SIGN_SIZE];
	SCOPED(error)
	struct error *error = source_read(&buffer->source, offset, sign, sizeof(sign));

	if (error)
		return false;
	*chunk = (struct chunk){ offset + CHUNK_HEADER_SIZE, load_u32(sign, buffer->big_endian),
				 load_u32(sign + 4, buffer->big_endian) };
	return starts_chunk(buffer, sign, offset);
}

static struct error *describe_lost_chunk(const struct ring_buffer *buffer,
					 const struct chunk *chunk, bool is_last)
{
	if (is_last && chunk->offset + chunk->stored_size + CHUNK_SIGN_SIZE > buffer->source.size)
		return error_new("the file ends early");
	if (MAX(chunk->stored_size, chunk->plain_size) > CHUNK_MAX_SIZE)
		return error_new("a chunk's size is past the limit of %d MiB",
				 CHUNK_MAX_SIZE >> 20);
	return error_new("a chunk's header is corrupt");
}

/* A size is believed only if no other chunk starts within it, so a wrong one costs one chunk. */
static struct error *next_packed(const struct ring_buffer *buffer, struct chunk_cursor *cursor,
				 struct chunk *chunk)
{
	uint64_t start = chunk->offset, limit = buffer->offset + buffer->size;
	bool sound = cursor->following.offset == start + CHUNK_HEADER_SIZE;

	if (sound)
		*chunk = cursor->following;
	else
		sound = chunk_peek(buffer, start, chunk);

	uint64_t next = chunk->offset + chunk->stored_size;
	struct chunk following;

	cursor->chunks++;
	if (sound && next <= limit && chunk_peek(buffer, next, &following)) {
		cursor->following = following;
	} else if (!sound || cursor->chunks != buffer->chunks || cursor->miscounted ||
		   next > MIN(limit, buffer->source.size) || limit - next > CHUNK_COUNT_SIZE) {
		/* Only the last chunk, where both its size and the count say so, needs no search.
		 */
		uint64_t found = source_resync(&buffer->source, start + 1, limit, CHUNK_SIGN_SIZE,
					       starts_chunk, buffer);

		if (!sound || next > MIN(found, buffer->source.size)) {
			struct error *damage = describe_lost_chunk(buffer, chunk, found == limit);

			*chunk = (struct chunk){ start };
			cursor->used = found - buffer->offset;
			cursor->ended = found == limit;
			cursor->miscounted = true;
			return damage;
		}
	}
	cursor->used = next - buffer->offset;
	return NULL;
}

static bool has_more(const struct ring_buffer *buffer, const struct chunk_cursor *cursor)
{
	struct chunk next;

	if (!buffer->compression)
		return cursor->used < buffer->size;
	/*
	 * If the table of CPUs was lost, the buffer's size is inferred and includes the padding
	 * after it. So more bytes need not mean more chunks.
	 */
	if (cursor->miscounted && cursor->chunks == buffer->chunks)
		return cursor->used < buffer->size &&
		       chunk_peek(buffer, buffer->offset + cursor->used, &next);
	/* Only writers since trace-cmd 3.2 include the count of chunks in the size. */
	return buffer->size - cursor->used > CHUNK_COUNT_SIZE ||
	       (cursor->chunks < buffer->chunks && !cursor->miscounted);
}

bool chunk_next(const struct ring_buffer *buffer, struct chunk_cursor *cursor, size_t plain_size,
		struct chunk *chunk)
{
	if (cursor->ended || !has_more(buffer, cursor))
		return false;
	*chunk = (struct chunk){ .offset = buffer->offset + cursor->used };
	if (buffer->compression) {
		chunk->damage = next_packed(buffer, cursor, chunk);
	} else {
		chunk->damage = next_plain(buffer, cursor, plain_size, chunk);
		cursor->ended = chunk->damage;
	}
	return true;
}

struct error *chunk_load(struct chunk_loader *loader, const struct ring_buffer *buffer,
			 const struct chunk *chunk)
{
	VECTOR_RESERVE(&loader->plain, chunk->plain_size);
	if (!buffer->compression)
		return source_read(&buffer->source, chunk->offset, loader->plain.at,
				   chunk->plain_size);
	VECTOR_RESERVE(&loader->packed, chunk->stored_size);
	TRY(source_read(&buffer->source, chunk->offset, loader->packed.at, chunk->stored_size));
	return inflate_block(&loader->inflater, buffer->compression, loader->packed.at,
			     chunk->stored_size, loader->plain.at, chunk->plain_size);
}

bool chunk_following_stamp(const struct ring_buffer *buffer, const struct chunk *chunk,
			   uint8_t stamp[8])
{
	struct chunk next = { chunk->offset + chunk->stored_size, .plain_size = 8 };
	struct chunk_loader loader = { 0 };

	if (next.offset - buffer->offset + 8 > buffer->size ||
	    (buffer->compression && !chunk_peek(buffer, next.offset, &next)))
		return false;

	SCOPED(error) struct error *error = chunk_load(&loader, buffer, &next);

	if (!error)
		memcpy(stamp, loader.plain.at, 8);
	chunk_loader_deinit(&loader);
	return !error;
}

void chunk_loader_deinit(struct chunk_loader *loader)
{
	inflater_deinit(&loader->inflater);
	free(loader->packed.at);
	free(loader->plain.at);
}
