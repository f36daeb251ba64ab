/* A program or a library, as a recording names it. */
#ifndef FORMATS_INPUT_PROGRAMS_PROGRAM_H
#define FORMATS_INPUT_PROGRAMS_PROGRAM_H

#include "util/names.h"

/* perf keeps no more bytes of a build id than this. */
#define BUILD_ID_SIZE 20

/* Both are interned. */
struct program {
	const char *path; /* on the recorded machine, or a name such as "[vdso]" */
	const char *build_id; /* NULL if the recording does not tell */
};

/* The build id of a path that the recording lists with more than one. No file has it. */
extern const char several_build_ids[];

/* The id in hex, cut or filled up with zeros to BUILD_ID_SIZE bytes. NULL if it is all zero. */
const char *build_id_intern(struct names *names, const uint8_t *bytes, size_t size);
/* False for memory such as a JIT compiler's, in which an offset means nothing. */
bool program_path_is_file(const char *path);

#endif
