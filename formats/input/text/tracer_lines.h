/* The records of the timerlat, osnoise, hwlat and wakeup tracers, which the kernel prints unnamed.
 */
#ifndef FORMATS_INPUT_TEXT_TRACER_LINES_H
#define FORMATS_INPUT_TEXT_TRACER_LINES_H

#include "formats/input/text/scan.h"

#define TRACER_FIELDS_SIZE 384

/*
 * If BODY is such a record, returns the name that it has in a trace.dat, and writes its fields to
 * FIELDS as "NAME=VALUE ...", also under their names there. Otherwise it returns NULL.
 */
const char *tracer_line_parse(struct scan body, char fields[TRACER_FIELDS_SIZE]);

#endif
