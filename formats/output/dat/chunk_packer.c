#include "formats/output/dat/chunk_packer.h"

#include "util/bytes.h"

/* Readers inflate a whole chunk to get at one page. */
#define CHUNK_SIZE (256 << 10)
#define SHORT_RECORD_MAX (4 * (RECORD_PADDING - 1))

void packed_chunks_free(struct packed_chunks *chunks)
{
	VECTOR_EACH(chunk, chunks)
		free(*chunk);
	free(chunks->at);
	*chunks = (struct packed_chunks){ 0 };
}

void chunk_packer_scope_end(struct chunk_packer *packer)
{
	ZSTD_freeCCtx(TAKE(packer->compressor));
}

static void store_number(uint8_t *to, uint64_t number, size_t size, bool big_endian)
{
	for (size_t i = 0; i < size; i++)
		to[big_endian ? size - 1 - i : i] = number >> 8 * i;
}

void text_add_number(struct text *text, uint64_t number, size_t size, bool big_endian)
{
	uint8_t bytes[8];

	store_number(bytes, number, size, big_endian);
	text_add(text, (const char *)bytes, size);
}

struct packed_chunk *chunk_pack(struct chunk_packer *packer, const void *bytes, size_t size)
{
	size_t room = ZSTD_compressBound(size);
	SCOPED(free) uint8_t *frame = xrealloc(NULL, room, 1);

	packer->compressor = packer->compressor ?: ZSTD_createCCtx();

	size_t packed = packer->compressor ? ZSTD_compressCCtx(packer->compressor, frame, room,
							       bytes, size, packer->level)
					   : SIZE_MAX;

	/* With room for the worst case, only memory can run out. */
	if (ZSTD_isError(packed))
		out_of_memory();

	struct packed_chunk *chunk = xrealloc(NULL, sizeof(*chunk) + CHUNK_HEADER_SIZE + packed, 1);

	chunk->size = CHUNK_HEADER_SIZE + packed;
	chunk->stamp = size >= 8 ? load_u64(bytes, packer->big_endian) : 0;
	store_number(chunk->bytes, packed, 4, packer->big_endian);
	store_number(chunk->bytes + 4, size, 4, packer->big_endian);
	memcpy(chunk->bytes + CHUNK_HEADER_SIZE, frame, packed);
	return chunk;
}

static void pad_to(struct text *text, size_t size)
{
	VECTOR_RESERVE(text, size - text->count + 1);
	memset(text->at + text->count, 0, size - text->count + 1);
	text->count = size;
}

static void end_page(struct page_writer *writer)
{
	const struct page_layout *layout = &writer->layout;
	struct text *pages = &writer->pages;
	size_t end = writer->page + layout->page_size;
	uint64_t commit = pages->count - writer->page - layout->data_offset;

	if (writer->loss.happened)
		commit |= COMMIT_LOST;
	if (writer->loss.events && pages->count + layout->long_size <= end) {
		commit |= COMMIT_LOST_COUNTED;
		text_add_number(pages, writer->loss.events, layout->long_size, layout->big_endian);
	}
	store_number((uint8_t *)pages->at + writer->page + 8, commit, layout->long_size,
		     layout->big_endian);
	pad_to(pages, end);
}

static void end_chunk(struct page_writer *writer)
{
	*VECTOR_PUSH(writer->chunks) =
		chunk_pack(writer->packer, writer->pages.at, writer->pages.count);
	writer->pages.count = 0;
}

static void begin_page(struct page_writer *writer, const struct raw_record *first)
{
	if (writer->pages.count)
		end_page(writer);
	if (writer->pages.count >= CHUNK_SIZE)
		end_chunk(writer);
	writer->page = writer->pages.count;
	writer->stamp = first->stamp;
	writer->loss = first->loss;
	text_add_number(&writer->pages, first->stamp, 8, writer->layout.big_endian);
	pad_to(&writer->pages, writer->page + writer->layout.data_offset);
}

static void add_header(struct page_writer *writer, uint32_t type, uint32_t delta)
{
	bool big_endian = writer->layout.big_endian;

	text_add_number(&writer->pages, big_endian ? type << DELTA_BITS | delta : delta << 5 | type,
			4, big_endian);
}

void page_writer_add(struct page_writer *writer, const struct raw_record *record)
{
	const struct page_layout *layout = &writer->layout;
	struct text *pages = &writer->pages;
	size_t size = (record->size + 3) & ~(size_t)3;
	bool is_long = size > SHORT_RECORD_MAX || !size;
	uint64_t delta = record->stamp - writer->stamp;
	size_t needed = (delta >> DELTA_BITS ? 8 : 0) + (is_long ? 8 : 4) + size +
			(writer->loss.events ? layout->long_size : 0);

	/* Only a page's header can tell of a loss, or of a time that is far off. */
	if (!pages->count || record->loss.happened || delta >> (DELTA_BITS + 32) ||
	    pages->count + needed > writer->page + layout->page_size) {
		begin_page(writer, record);
		delta = 0;
	}
	if (delta >> DELTA_BITS) {
		add_header(writer, RECORD_TIME_EXTEND, delta & ((1U << DELTA_BITS) - 1));
		text_add_number(pages, delta >> DELTA_BITS, 4, layout->big_endian);
		delta = 0;
	}
	/* The last record of a page may have been cut to that page's odd length. */
	size = MIN(size, writer->page + layout->page_size - pages->count - (is_long ? 8 : 4));
	add_header(writer, is_long ? RECORD_LONG : size / 4, delta);
	if (is_long)
		text_add_number(pages, size + 4, 4, layout->big_endian);
	text_add(pages, (const char *)record->data, MIN(record->size, size));
	pad_to(pages, pages->count + size - MIN(record->size, size));
	writer->stamp = record->stamp;
	writer->records++;
}

void page_writer_finish(struct page_writer *writer)
{
	if (writer->pages.count) {
		end_page(writer);
		end_chunk(writer);
	}
	free(TAKE(writer->pages.at));
	writer->pages.capacity = 0;
}
