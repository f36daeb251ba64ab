/* The packets of a Perfetto trace, and tracks of our own in it. */
#ifndef FORMATS_EXPORT_PERFETTO_TRACKS_H
#define FORMATS_EXPORT_PERFETTO_TRACKS_H

#include "formats/export/protobuf.h"
#include "util/output.h"

/* Set `output`, zero the rest, and declare it SCOPED(tracks). */
struct tracks {
	struct output *output;
	struct text packet, message, inner;
	uint64_t count;
	bool has_begun[2];
};

void tracks_scope_end(struct tracks *tracks);

/* Each has its own interned text. */
enum packet_sequence {
	SEQUENCE_OF_EVENTS,
	SEQUENCE_OF_TRACKS
};

/* Writes `packet`, and empties it. */
void tracks_end_packet(struct tracks *tracks, enum packet_sequence sequence);

/* Gives the new track's number. PARENT may be 0. Text is raw, here and below. */
uint64_t tracks_add(struct tracks *tracks, uint64_t parent, const char *name);
/* The slices of a track nest. DETAIL may be NULL. */
void tracks_begin_slice(struct tracks *tracks, uint64_t track, int64_t time, const char *name,
			const char *detail);
void tracks_end_slice(struct tracks *tracks, uint64_t track, int64_t time);

#endif
