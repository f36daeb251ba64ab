/* What every kind of wrapper uses to read its input and to keep its result. */
#ifndef FORMATS_INPUT_WRAPPER_UNPACKING_H
#define FORMATS_INPUT_WRAPPER_UNPACKING_H

#include "formats/input/io/fileset.h"

/* All layers together may unpack to this many MiB, plus so many times the size of the file. */
#define UNPACKED_BASE_MIB 256
#define UNPACKED_RATIO 500
/* How much is read or written at a time. */
#define WRAPPER_BLOCK (128 << 10)

/* One layer being taken off. */
struct unpacking {
	const struct source *packed;
	struct fileset *folder; /* the result */
	uint64_t *allowance; /* the bytes that may still be unpacked */
	unsigned int threads;
};

/* Reads up to WRAPPER_BLOCK bytes at *OFFSET, and moves it. */
struct error *unpacking_read(const struct unpacking *unpacking, uint64_t *offset, void *block,
			     size_t *size) MUST_CHECK;
/* Appends to the folder's spool. */
struct error *unpacking_write(struct unpacking *unpacking, const void *bytes,
			      size_t size) MUST_CHECK;
/* The packer chose how much memory unpacking takes, which may be more than a board has. */
struct error *unpacking_lacks_memory(const char *wrapper_name) MAKES_ERROR;
/* Only the first damage is kept. */
void unpacking_damage(struct unpacking *unpacking, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
