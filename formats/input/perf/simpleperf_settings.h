/* The feature section in which Android's simpleperf keeps its settings and its statistics. */
#ifndef FORMATS_INPUT_PERF_SIMPLEPERF_SETTINGS_H
#define FORMATS_INPUT_PERF_SIMPLEPERF_SETTINGS_H

#include "formats/input/perf/file.h"

void simpleperf_read_settings(struct perf_file *file, struct cursor *body);

#endif
