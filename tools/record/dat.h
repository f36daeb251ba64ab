/*
 * Writes a trace.dat of version 7 from its first byte to its last, so that a pipe can take it. All
 * that describes the pages comes before them: a file that was cut on its way can still be read.
 */
#ifndef TOOLS_RECORD_DAT_H
#define TOOLS_RECORD_DAT_H

#include "tools/record/drain.h"
#include "tools/record/metadata.h"

/* Frees each of the drain's temporary files once it is copied. *SIZE is the file's. */
struct error *dat_write(struct output *output, const struct metadata *metadata, struct drain *drain,
			uint64_t *size) MUST_CHECK;

#endif
