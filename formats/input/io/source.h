/* Bytes that can be read at any offset, from any thread: a file, or a part of one. */
#ifndef FORMATS_INPUT_IO_SOURCE_H
#define FORMATS_INPUT_IO_SOURCE_H

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

/* It owns nothing, and may be copied. Whoever opened `fd` keeps it open while the reader lives. */
struct source {
	int fd;
	uint64_t start, size;
	/* May be NULL. Reads in place of `fd`, from a file that exists only in memory. */
	bool (*read)(void *file, uint64_t offset, void *to, size_t size);
	void *file;
	bool is_stream; /* A read far before an earlier one fails, so its end has to come last. */
};

/* How it stands with what a stream takes for granted. See wrapper/gzip_stream.h. */
enum guess {
	GUESS_NONE,
	GUESS_OPEN,
	GUESS_RIGHT,
	GUESS_WRONG,
};

/* All SIZE bytes, or an error: "the file ends early" if they are not there. */
struct error *source_read(const struct source *source, uint64_t offset, void *to,
			  size_t size) MUST_CHECK;

#endif
