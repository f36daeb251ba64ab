/* Goes through a long run of records with a small buffer. */
#ifndef FORMATS_INPUT_PERF_WALK_H
#define FORMATS_INPUT_PERF_WALK_H

#include "formats/input/perf/record.h"

/* Set the first four, and zero the rest. Move by changing `offset`, never past `end`. */
struct walk {
	struct source source;
	bool big_endian;
	uint64_t offset, end;
	uint8_t *buffer;
	uint64_t buffer_start, buffer_end;
};

static inline void walk_scope_end(struct walk *walk)
{
	free(walk->buffer);
}

/* Frames the record at `offset`. Its body holds until the next call. */
struct error *walk_peek(struct walk *walk, struct perf_record *record,
			enum frame *frame) MUST_CHECK;

/*
 * Writes the records from `offset` on to file->spool, with those inside compressed records in their
 * place. It stops at damage, which it notes: all of them are one zstd stream.
 */
struct error *walk_unpack(struct walk *walk, struct perf_file *file) MUST_CHECK;

#endif
