/*
 * A time jump is an hour or more without any record. It comes of a garbled time, of recordings that
 * were joined, or of a clock that was set. A few lines can then ask for a table of gigabytes.
 */
#ifndef ANALYZER_ENGINE_TIME_JUMPS_H
#define ANALYZER_ENGINE_TIME_JUMPS_H

#include "analyzer/engine/trace.h"
#include "util/number.h"

#define TIME_JUMP_MIN (3600 * NS_PER_S)
/* A table of fewer rows is written whatever its time is made of. */
#define TIME_JUMP_ROWS_MAX 4000000

/* Makes a pass over TRACE, and refuses it if most of the time from START to END lies in time jumps.
 */
struct error *time_jumps_check(struct trace *trace, const struct settings *settings, int64_t start,
			       int64_t end) MUST_CHECK;

#endif
