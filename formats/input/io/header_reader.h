/* Reads the parts of a header one after another, from a file or from an inflated section. */
#ifndef FORMATS_INPUT_IO_HEADER_READER_H
#define FORMATS_INPUT_IO_HEADER_READER_H

#include "formats/input/io/source.h"

#define SECTION_MAX_SIZE (256 << 20)

/* After a failure every read gives 0 or "", so one header_check() can follow many reads. */
struct header_reader {
	const struct source *source; /* NULL to read `memory` */
	const uint8_t *memory;
	uint64_t at, end;
	bool big_endian;
	struct error *error;
};

/* Hands over the failure, if there was one, and starts afresh. */
struct error *header_check(struct header_reader *input) MUST_CHECK;

void header_bytes(struct header_reader *input, void *to, size_t size);
void header_skip(struct header_reader *input, uint64_t size);
uint64_t header_number(struct header_reader *input, size_t size);
/* Text up to its NUL, which has to fit in ROOM. */
void header_string(struct header_reader *input, char *to, size_t room);
/* SIZE bytes and a NUL, for the caller to free. More than LIMIT is a failure. */
char *header_text(struct header_reader *input, uint64_t size, size_t limit);

#endif
