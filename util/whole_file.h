/* Small files that are read in one piece. */
#ifndef UTIL_WHOLE_FILE_H
#define UTIL_WHOLE_FILE_H

#include "util/error.h"
#include "util/text.h"

/* Appends the file's bytes. It may be a pipe or lie in /proc, and so have no size. */
struct error *whole_file_read(const char *path, int max_mib, struct text *bytes) MUST_CHECK;

#endif
