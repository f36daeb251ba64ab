/* Merges streams of events, each of which is in time order. Ties go to the earlier stream. */
#ifndef FORMATS_INPUT_IO_MERGE_H
#define FORMATS_INPUT_IO_MERGE_H

#include "formats/events/recording.h"
#include "formats/events/request.h"

/* The time of a gap before a stream's first record. The merge starts it with the recording. */
#define START_UNKNOWN (-1)

/* The events at hand. It is the first member of a reader's own struct for a stream. */
struct pending_events {
	struct event *at, *end;
};

struct merge_plan {
	void *context;
	void *streams; /* an array */
	size_t count, stream_size;
	/*
	 * Gets a stream's next events, at least one, and counts its records in the findings. False
	 * at its end. The first calls come in the order of the streams.
	 */
	bool (*advance)(void *context, void *stream);
	struct error **error; /* where advance() leaves an error, which ends the merge */
};

struct error *merge_streams(const struct merge_plan *plan, const struct request *request,
			    const struct pass_summary *found) MUST_CHECK;

#endif
