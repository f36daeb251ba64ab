/* The build ids that perf lists for the files which its samples lie in. */
#ifndef FORMATS_INPUT_PERF_BUILD_IDS_H
#define FORMATS_INPUT_PERF_BUILD_IDS_H

#include "formats/input/perf/file.h"

/* BODY is one record without its header, and SECTION has whole records. */
void perf_read_build_id(struct perf_file *file, struct cursor body);
void perf_read_build_ids(struct perf_file *file, struct cursor section);
/* PATH is interned. NULL if none is listed. */
const char *perf_build_id(const struct perf_file *file, const char *path);

#endif
