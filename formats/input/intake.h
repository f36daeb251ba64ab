/* Reads the parts of a header one after another, from a file or from an inflated section. */
#ifndef FORMATS_INPUT_INTAKE_H
#define FORMATS_INPUT_INTAKE_H

#include "formats/input/source.h"

#define SECTION_MAX_SIZE (256 << 20)

/* After the first failure every read gives 0 or "", so one intake_check() can follow many. */
struct intake {
	const struct source *source; /* NULL to read `memory` */
	const uint8_t *memory;
	uint64_t at, end;
	bool big_endian;
	struct error *error;
};

/* Hands over the failure, if there was one, and starts afresh. */
struct error *intake_check(struct intake *intake) MUST_CHECK;

void intake_bytes(struct intake *intake, void *to, size_t size);
void intake_skip(struct intake *intake, uint64_t size);
uint64_t intake_number(struct intake *intake, size_t size);
/* Text up to its NUL, which has to fit in ROOM. */
void intake_string(struct intake *intake, char *to, size_t room);
/* SIZE bytes and a NUL, for the caller to free. More than LIMIT is a failure. */
char *intake_text(struct intake *intake, uint64_t size, size_t limit);

#endif
