/* Finds the trace in an archive, which may hold notes and logs beside it. */
#ifndef FORMATS_INPUT_ARCHIVE_TRACE_H
#define FORMATS_INPUT_ARCHIVE_TRACE_H

#include "formats/input/io/fileset.h"

/* It is an error if ARCHIVE holds no trace, or more than one. */
struct error *archive_find_trace(const struct fileset *archive,
				 const struct member **ret) MUST_CHECK;

#endif
