/* Finds where a damaged file can be read again, by testing one offset after another. */
#ifndef FORMATS_INPUT_IO_RESYNC_H
#define FORMATS_INPUT_IO_RESYNC_H

#include <stdbool.h>

#include "formats/input/io/source.h"

/* BYTES holds the search's WIDTH bytes from OFFSET. */
typedef bool resync_test(const void *context, const uint8_t *bytes, uint64_t offset);

/* The first offset from START on where WIDTH bytes, all before END, pass TEST. END if none does. */
uint64_t source_resync(const struct source *source, uint64_t start, uint64_t end, size_t width,
		       resync_test *test, const void *context);

#endif
