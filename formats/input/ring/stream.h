/* One buffer's events in order, with each loss turned into a gap at its start. */
#ifndef FORMATS_INPUT_RING_STREAM_H
#define FORMATS_INPUT_RING_STREAM_H

#include "formats/input/io/merge.h"
#include "formats/input/ring/decode_ahead.h"

/* What the streams of one pass share. */
struct ring_pass {
	struct ring *ring;
	const struct request *request;
	struct decode_ahead *pieces;
	struct map instance_events; /* the types that an instance holds, once that is known */
	uint64_t bytes_done, bytes_total, held_still;
	struct error *error;
};

/* Starts zeroed. */
struct stream {
	struct pending_events run;
	size_t index; /* of its buffer */
	struct decoded_chunk *first_piece; /* until it is taken */
	struct event gap;
	struct batch *after_gap;
	struct loss loss; /* since its last record */
	uint64_t records;
	uint64_t discarded; /* before its first record, as far as that was seen at the start */
	bool has_records, flagged, damaged, ended;
	int64_t last;
};

/* Before the first advance of any: fetches each stream's first piece, and checks its time. */
void streams_begin(struct stream *streams, size_t count, struct ring_pass *pass);
/*
 * Gets the next events; false at the end. A gap before the buffer's first record has no start yet:
 * it is the recording's, which is known once every stream has been advanced once.
 */
bool stream_advance(struct stream *stream, struct ring_pass *pass);

#endif
