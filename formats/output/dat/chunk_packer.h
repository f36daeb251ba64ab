/* Makes the compressed chunks of a trace.dat, from whole pages or from single records. */
#ifndef FORMATS_OUTPUT_DAT_CHUNK_PACKER_H
#define FORMATS_OUTPUT_DAT_CHUNK_PACKER_H

#include <zstd.h>

#include "formats/events/dat_numbers.h"
#include "util/text.h"

/* Free it with free(). */
struct packed_chunk {
	size_t size;
	uint64_t stamp; /* of its first page */
	uint8_t bytes[]; /* its two sizes, and then the zstd frame */
};

/* Free `at`, and any of the chunks that it owns. */
struct packed_chunks {
	struct packed_chunk **at;
	size_t count, capacity;
};

void packed_chunks_free(struct packed_chunks *chunks);

/* Set the first two, zero the rest, and declare it SCOPED(chunk_packer). */
struct chunk_packer {
	bool big_endian;
	int level;
	ZSTD_CCtx *compressor;
};

void chunk_packer_scope_end(struct chunk_packer *packer);
struct packed_chunk *chunk_pack(struct chunk_packer *packer, const void *bytes, size_t size);

/* Appends NUMBER as SIZE bytes. */
void text_add_number(struct text *text, uint64_t number, size_t size, bool big_endian);

/* Set the first three, and zero the rest. */
struct page_writer {
	struct chunk_packer *packer;
	struct page_layout layout;
	struct packed_chunks *chunks;
	struct text pages; /* of the next chunk; the last one is being filled */
	size_t page; /* where that starts */
	uint64_t stamp;
	struct loss loss; /* before that page */
	uint64_t records;
};

void page_writer_add(struct page_writer *writer, const struct raw_record *record);
/* Also frees what it holds. */
void page_writer_finish(struct page_writer *writer);

#endif
