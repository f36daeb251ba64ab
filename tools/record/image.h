/* What has been recorded so far as a trace.dat, which can be written, or read where it lies. */
#ifndef TOOLS_RECORD_IMAGE_H
#define TOOLS_RECORD_IMAGE_H

#include "analyzer/engine/trace.h"
#include "tools/record/metadata.h"
#include "tools/record/past.h"

/* Set the first part, zero the rest, and declare it SCOPED(image). */
struct image {
	const struct past *past;
	struct chunk_packer *packer;
	const struct metadata *metadata;
	const struct tasks *tasks;
	int64_t from; /* 0 for all that the drain has */
	/* Not 0 while the buffers are on: each has been drained at least up to this time. */
	int64_t until;
	bool has_only_top_level;
	uint64_t commit_overruns; /* of all buffers so far */

	VECTOR(struct dat_stream) streams;
	struct packed_chunks recut; /* those that we own */
	char *statistics;
	struct dat_file file;
	struct source source;
};

/* The drain may go on, but must not let go of a chunk. */
void image_lay_out(struct image *image);
void image_scope_end(struct image *image);
bool image_has_records(const struct image *image);
/* IMAGE has no temporary files, and must outlive the trace. */
struct error *image_open(struct image *image, const struct settings *settings,
			 struct trace **ret) MUST_CHECK;

#endif
