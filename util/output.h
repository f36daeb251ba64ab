/*
 * Buffered output to standard output or to a file. A regular file is written as a draft, so it is
 * replaced whole or not at all.
 * The first failed write is remembered and reported by output_finish().
 */
#ifndef UTIL_OUTPUT_H
#define UTIL_OUTPUT_H

#include <stdbool.h>

#include "util/draft.h"
#include "util/error.h"

#define OUTPUT_ROOM (1 << 16)

struct output {
	char *at, *end; /* the free part of the buffer */
	int failure; /* an errno */
	int fd; /* -1 once it is finished */
	char *buffer, *name;
	struct draft *draft; /* NULL unless it is a regular file; owns the descriptor */
};

/* NULL or "-" is standard output. */
struct error *output_open(const char *path, struct output **ret) MUST_CHECK;
/* A file without a name, for the caller to read back through `fd`. */
struct error *output_open_temporary(struct output **ret) MUST_CHECK;
/* Writes all that is left, without putting the draft in place yet. */
struct error *output_finish(struct output *output) MUST_CHECK;
/* Finishes, if that is still to do, and puts the file in place. */
struct error *output_commit(struct output *output) MUST_CHECK;
/* Removes a draft that was not committed. */
void output_destroy(struct output *output);
DEFINE_SCOPED(output)

void output_flush(struct output *output);
void output_write(struct output *output, const void *bytes, size_t size);
void output_text(struct output *output, const char *text);
void output_printf(struct output *output, const char *format, ...) PRINTF_LIKE(2, 3);

/* Room for SIZE bytes, at most OUTPUT_ROOM. Write there, then set `at` past what you wrote. */
static inline char *output_reserve(struct output *output, size_t size)
{
	if ((size_t)(output->end - output->at) < size)
		output_flush(output);
	return output->at;
}

#endif
