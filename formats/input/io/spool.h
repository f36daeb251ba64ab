/*
 * Makes bytes that arrive only once readable at any offset. They go to a file in $TMPDIR that has
 * no name, so nothing is left behind however the program ends.
 */
#ifndef FORMATS_INPUT_IO_SPOOL_H
#define FORMATS_INPUT_IO_SPOOL_H

#include "formats/input/io/source.h"

struct spool;

struct error *spool_create(struct spool **ret) MUST_CHECK;
void spool_destroy(struct spool *spool);
DEFINE_SCOPED(spool)

/* Appends. There is no buffer, so write tens of KiB at a time. */
struct error *spool_write(struct spool *spool, const void *bytes, size_t size) MUST_CHECK;
/* All that has been written so far; it holds for as long as the spool does. */
struct source spool_source(const struct spool *spool);

/* These serve temporary files that need a name. A failure tells errno, and what to do about it. */
struct error *spool_failure(const char *action) MAKES_ERROR;
struct error *spool_write_file(int fd, const void *bytes, size_t size) MUST_CHECK;

#endif
