/* Finds the way back into a damaged file, by trying one byte after another. */
#ifndef FORMATS_INPUT_SEARCH_H
#define FORMATS_INPUT_SEARCH_H

#include <stdbool.h>

#include "formats/input/source.h"

/* BYTES holds the search's WIDTH bytes from OFFSET. */
typedef bool search_test(const void *context, const uint8_t *bytes, uint64_t offset);

/* The first offset from START on where WIDTH bytes, all before END, pass TEST. END if none does. */
uint64_t source_search(const struct source *source, uint64_t start, uint64_t end, size_t width,
		       search_test *test, const void *context);

#endif
