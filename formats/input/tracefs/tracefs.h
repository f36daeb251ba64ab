/* A copy of tracefs: events/ and per_cpu/cpuN/trace_pipe_raw, on disk or in an archive. */
#ifndef FORMATS_INPUT_TRACEFS_TRACEFS_H
#define FORMATS_INPUT_TRACEFS_TRACEFS_H

#include "formats/input/io/fileset.h"
#include "formats/input/io/format.h"

/* Also true for a copy that lacks something, so that tracefs_open() can say what. */
bool tracefs_recognize(const struct fileset *folder);
/* FOLDER must outlive *STATE, which is set first and is for tracefs_format. */
struct error *tracefs_open(struct fileset *folder, struct recording *recording,
			   void **state) MUST_CHECK;

/* It has only read() and close(): its input is no single file. */
extern const struct input_format tracefs_format;

#endif
