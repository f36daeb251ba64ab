/*
 * Gzipped data that is inflated as it is read, with no temporary file. That rests on guesses which
 * only its end can confirm: that it is one sound member, of the size that its trailer states, and
 * that no reader goes far back. Where one fails, whoever opened it has to start anew without this.
 */
#ifndef FORMATS_INPUT_WRAPPER_GZIP_STREAM_H
#define FORMATS_INPUT_WRAPPER_GZIP_STREAM_H

#include "formats/input/io/source.h"

struct gzip_stream;

/* NULL if PACKED plainly does not suit, or states more than ALLOWANCE bytes. Keeps *GUESS up. */
struct gzip_stream *gzip_stream_create(const struct source *packed, uint64_t allowance,
				       unsigned int threads, enum guess *guess);
void gzip_stream_destroy(struct gzip_stream *stream);
struct source gzip_stream_source(struct gzip_stream *stream);

#endif
