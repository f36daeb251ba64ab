/* The record types that Android's simpleperf adds to a perf.data. */
#ifndef FORMATS_INPUT_PERF_SIMPLEPERF_H
#define FORMATS_INPUT_PERF_SIMPLEPERF_H

#include "formats/input/perf/walk.h"

/* A record of over 64 KiB is written as several parts and an end. Starts zeroed. */
struct split_record {
	bool has_begun;
	struct spool *tracing_data; /* the parts so far, if the record is the tracing data */
};

static inline void split_record_scope_end(struct split_record *split)
{
	if (split->tracing_data)
		spool_destroy(split->tracing_data);
}

/* Takes RECORD, which is where WALK stands. Sets `overrun` on a body that makes no sense. */
struct error *simpleperf_read_record(struct perf_file *file, const struct walk *walk,
				     struct perf_record *record,
				     struct split_record *split) MUST_CHECK;

#endif
