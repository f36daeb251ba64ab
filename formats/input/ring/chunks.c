#include "formats/input/ring/chunks.h"

#include "util/bytes.h"

#define CHUNK_HEADER_SIZE 8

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

static struct error *next_packed(const struct ring_buffer *buffer, struct chunk_cursor *cursor,
				 struct chunk *chunk)
{
	uint8_t header[CHUNK_HEADER_SIZE];

	TRY(source_read(&buffer->source, chunk->offset, header, sizeof(header)));
	chunk->stored_size = load_u32(header, buffer->big_endian);
	chunk->plain_size = load_u32(header + 4, buffer->big_endian);
	if (!chunk->stored_size || MAX(chunk->stored_size, chunk->plain_size) > CHUNK_MAX_SIZE)
		return error_new("a chunk's size is 0 or past the limit of %d MiB",
				 CHUNK_MAX_SIZE >> 20);
	if (chunk->stored_size > buffer->source.size - chunk->offset - sizeof(header))
		return error_new("the file ends early");
	chunk->offset += sizeof(header);
	cursor->used += sizeof(header) + chunk->stored_size;
	cursor->chunks++;
	return NULL;
}

bool chunk_next(const struct ring_buffer *buffer, struct chunk_cursor *cursor, size_t plain_size,
		struct chunk *chunk)
{
	/* Writers before trace-cmd 3.2 state the compressed size four bytes short: trust the count.
	 */
	if (cursor->ended ||
	    (buffer->compression ? cursor->chunks == buffer->chunks : cursor->used == buffer->size))
		return false;
	*chunk = (struct chunk){ .offset = buffer->offset + cursor->used };
	chunk->damage = buffer->compression ? next_packed(buffer, cursor, chunk)
					    : next_plain(buffer, cursor, plain_size, chunk);
	cursor->ended = chunk->damage;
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

void chunk_loader_deinit(struct chunk_loader *loader)
{
	inflater_deinit(&loader->inflater);
	free(loader->packed.at);
	free(loader->plain.at);
}
