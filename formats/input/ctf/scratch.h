/* A temporary folder, because libbabeltrace2 reads only files that are in one. */
#ifndef FORMATS_INPUT_CTF_SCRATCH_H
#define FORMATS_INPUT_CTF_SCRATCH_H

#include <sys/types.h>

#include "formats/input/io/source.h"

/* A process of its own waits to remove the folder, so nothing is left however the program ends. */
struct scratch {
	char *path;
	pid_t janitor;
	int lifeline; /* the janitor acts when this is shut down or closed */
	int file; /* the one that is being written, or -1 */
	int claim; /* keeps later runs, which remove what a killed janitor left, away from it */
};

struct error *scratch_create(struct scratch **ret) MUST_CHECK;
void scratch_destroy(struct scratch *scratch);

/* Has NAME stand for the file at PATH. */
struct error *scratch_link(struct scratch *scratch, const char *name, const char *path) MUST_CHECK;

/* Starts a file, to which the calls below append. */
struct error *scratch_start_file(struct scratch *scratch, const char *name) MUST_CHECK;
struct error *scratch_copy(struct scratch *scratch, const struct source *source, uint64_t offset,
			   uint64_t size) MUST_CHECK;
struct error *scratch_write(struct scratch *scratch, const void *bytes, size_t size) MUST_CHECK;
struct error *scratch_fill(struct scratch *scratch, uint8_t byte, uint64_t size) MUST_CHECK;

#endif
