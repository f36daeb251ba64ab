/*
 * Empties the kernel's buffers while they fill. A trace.dat wants each CPU's data in one piece, so
 * each buffer's compressed chunks go to a temporary file of its own, which has no name.
 */
#ifndef TOOLS_RECORD_DRAIN_H
#define TOOLS_RECORD_DRAIN_H

#include <zstd.h>

#include "tools/record/tracing.h"

/* One CPU's buffer in one instance. */
struct stream {
	struct tracefs_instance *instance;
	unsigned int cpu;
	int pipe, spool;
	bool is_top_level;

	uint8_t *pages; /* the chunk that is being filled */
	size_t filled;
	uint32_t chunks;
	uint64_t spooled; /* bytes of chunks, with their headers */

	uint64_t record_bytes;
	uint64_t overrun; /* the kernel's count of overwritten records, as last read */
	uint64_t behind, most_behind; /* records overwritten since we last kept up */

	/* Set by drain_finish(). */
	char *statistics;
	uint64_t records, lost;
};

/* Starts zeroed. */
struct drain {
	VECTOR(struct stream) streams; /* our own instance's first */
	struct page_layout layout;
	size_t chunk_size;
	uint64_t buffer_size;
	char *folder;
	ZSTD_CCtx *compressor;
	VECTOR(uint8_t) packed;
	uint64_t largest_round; /* the most bytes that one round has spooled */
};

/* The temporary files go in FOLDER. */
struct error *drain_open(struct drain *drain, const struct tracing *tracing,
			 const char *folder) MUST_CHECK;
/* Takes what has come so far. *HURRY says that a buffer is filling fast. */
struct error *drain_round(struct drain *drain, bool *hurry) MUST_CHECK;
/* Whether the folder's file system will soon be too full for the file and SPARE bytes more. */
bool drain_needs_room(const struct drain *drain, uint64_t spare);
/* Takes the rest, once the buffers are switched off. */
struct error *drain_finish(struct drain *drain) MUST_CHECK;
/* Closes the files of tracefs, and keeps the temporary ones. */
void drain_let_go(struct drain *drain);
/* A size per CPU that would have lost nothing, with a margin. */
uint64_t drain_advised_kb(const struct drain *drain);
void drain_deinit(struct drain *drain);

/* Makes `packed` the two sizes and the zstd frame that stand for BYTES in a trace.dat. */
struct error *drain_pack(struct drain *drain, const void *bytes, size_t size) MUST_CHECK;

#endif
