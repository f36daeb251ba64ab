/* The fields' numbers are those of Perfetto's trace_packet.proto and track_event/. */
#include "formats/export/perfetto_tracks.h"

enum {
	TRACE_PACKET = 1,
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_TRACK_DESCRIPTOR = 60,
	STATE_CLEARED = 1,
	DESCRIPTOR_UUID = 1,
	DESCRIPTOR_NAME = 2,
	DESCRIPTOR_PARENT = 5,
	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_TRACK = 11,
	EVENT_NAME = 23,
	SLICE_BEGIN = 1,
	SLICE_END = 2,
	ANNOTATION_TEXT = 6,
	ANNOTATION_NAME = 10,
};

void tracks_scope_end(struct tracks *tracks)
{
	free(tracks->packet.at);
	free(tracks->message.at);
	free(tracks->inner.at);
}

void tracks_end_packet(struct tracks *tracks, enum packet_sequence sequence)
{
	/* Sequence 1 is that of Perfetto's own service. */
	proto_number(&tracks->packet, PACKET_SEQUENCE_ID, 2 + sequence);
	if (!tracks->has_begun[sequence])
		proto_number(&tracks->packet, PACKET_SEQUENCE_FLAGS, STATE_CLEARED);
	tracks->has_begun[sequence] = true;
	proto_message(&tracks->message, TRACE_PACKET, &tracks->packet);
	output_write(tracks->output, tracks->message.at, tracks->message.count);
	tracks->message.count = 0;
}

static void put_escaped(struct text *to, uint32_t field, const char *raw)
{
	SCOPED(free) char *text = text_escaped(raw);

	proto_string(to, field, text);
}

uint64_t tracks_add(struct tracks *tracks, uint64_t parent, const char *name)
{
	proto_number(&tracks->message, DESCRIPTOR_UUID, ++tracks->count);
	put_escaped(&tracks->message, DESCRIPTOR_NAME, name);
	if (parent)
		proto_number(&tracks->message, DESCRIPTOR_PARENT, parent);
	proto_message(&tracks->packet, PACKET_TRACK_DESCRIPTOR, &tracks->message);
	tracks_end_packet(tracks, SEQUENCE_OF_TRACKS);
	return tracks->count;
}

static void add_event(struct tracks *tracks, uint64_t track, int64_t time, unsigned int type)
{
	proto_number(&tracks->message, EVENT_TYPE, type);
	proto_number(&tracks->message, EVENT_TRACK, track);
	proto_number(&tracks->packet, PACKET_TIMESTAMP, time);
	proto_message(&tracks->packet, PACKET_TRACK_EVENT, &tracks->message);
	tracks_end_packet(tracks, SEQUENCE_OF_TRACKS);
}

void tracks_begin_slice(struct tracks *tracks, uint64_t track, int64_t time, const char *name,
			const char *detail)
{
	put_escaped(&tracks->message, EVENT_NAME, name);
	if (detail) {
		proto_string(&tracks->inner, ANNOTATION_NAME, "detail");
		put_escaped(&tracks->inner, ANNOTATION_TEXT, detail);
		proto_message(&tracks->message, EVENT_ANNOTATION, &tracks->inner);
	}
	add_event(tracks, track, time, SLICE_BEGIN);
}

void tracks_end_slice(struct tracks *tracks, uint64_t track, int64_t time)
{
	add_event(tracks, track, time, SLICE_END);
}
