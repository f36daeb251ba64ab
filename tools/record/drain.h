/*
 * Empties the kernel's buffers while they fill. A trace.dat wants each CPU's data in one piece, so
 * each buffer's compressed chunks wait by themselves: in memory, or in a temporary file with no
 * name.
 */
#ifndef TOOLS_RECORD_DRAIN_H
#define TOOLS_RECORD_DRAIN_H

#include "formats/output/dat/dat_file.h"
#include "tools/record/tracing.h"

/* One CPU's buffer in one instance. */
struct stream {
	struct tracefs_instance *instance;
	unsigned int cpu;
	int pipe, spool;
	bool is_top_level;

	uint8_t *pages; /* the chunk that is being filled */
	size_t filled;
	struct dat_stream stored;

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
	char *folder; /* NULL if the chunks stay in memory */
	struct chunk_packer packer;
	uint64_t packed; /* the bytes of all chunks so far */
	uint64_t dropped; /* the bytes of those that were freed */
	int64_t last_round; /* on CLOCK_MONOTONIC */
	uint64_t largest_round; /* the most bytes that one round has spooled */
};

/* The temporary files go in FOLDER. If that is NULL, there are none. */
struct error *drain_open(struct drain *drain, const struct tracing *tracing,
			 const char *folder) MUST_CHECK;
/* Takes what has come so far. *HURRY says that a buffer is filling fast. */
struct error *drain_round(struct drain *drain, bool *hurry) MUST_CHECK;
/* The same, unless there has just been a round. */
struct error *drain_if_due(struct drain *drain) MUST_CHECK;
/* Makes chunks of all the pages that were taken. */
struct error *drain_flush(struct drain *drain) MUST_CHECK;
/* Lets go of the chunks in memory that hold nothing from TIME on. */
void drain_forget(struct drain *drain, int64_t time);
/* Whether the folder's file system will soon be too full for the file and SPARE bytes more. */
bool drain_needs_room(const struct drain *drain, uint64_t spare);
/* Takes the rest, once the buffers are switched off. */
struct error *drain_finish(struct drain *drain) MUST_CHECK;
/* Closes the files of tracefs, and keeps the temporary ones. */
void drain_let_go(struct drain *drain);
/* A size per CPU that would have lost nothing, with a margin. */
uint64_t drain_advised_kb(const struct drain *drain);
/* How many of the first CHUNKS end before TIME. */
size_t chunks_before(const struct packed_chunks *chunks, int64_t time);
void drain_deinit(struct drain *drain);

#endif
