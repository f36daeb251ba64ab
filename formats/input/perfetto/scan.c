/* Finds the packets: in the file, inside compressed packets, and after damage. */
#include "formats/input/perfetto/inflate_ahead.h"
#include "formats/input/wrapper/wrapper.h"

/* A trace is nothing but its field 1, over and over. */
#define PACKET_TAG BYTES_TAG(1)
#define SEQ_INCREMENTAL_STATE_CLEARED 1
/* Real packets have about five. */
#define PACKET_FIELDS_MAX 64
#define SEARCH_STEP 4096

static bool is_known_kind(uint32_t kind)
{
	static const uint8_t kinds[] = {
		PACKET_FTRACE_EVENTS, PACKET_PROCESS_TREE,  PACKET_CLOCK_SNAPSHOT,
		PACKET_SYS_STATS,     PACKET_TRACK_EVENT,   PACKET_TRACE_CONFIG,
		PACKET_FTRACE_STATS,  PACKET_TRACE_STATS,   PACKET_SYNCHRONIZATION_MARKER,
		PACKET_SYSTEM_INFO,   PACKET_SERVICE_EVENT, PACKET_ZLIB,
		PACKET_ZSTD,
	};

	return kind <= UINT8_MAX && memchr(kinds, (int)kind, sizeof(kinds));
}

/* The start of a bundle is at hand now, and would take a read of its own after the packet's end. */
static void note_cpu(struct view *view, struct packet *packet)
{
	struct extent rest = packet->data;
	struct view_field first;

	packet->has_cpu = packet->kind == PACKET_FTRACE_EVENTS && view_next(view, &rest, &first) &&
			  first.tag == NUMBER_TAG(1);
	packet->cpu = packet->has_cpu ? first.value : 0;
}

/* Reads the fields of the packet in FRAME. False if they are malformed, except at a cut. */
static bool parse_packet(struct view *view, const struct view_field *frame, struct packet *packet)
{
	struct extent rest = frame->bytes;
	struct view_field field;

	*packet = (struct packet){ .is_cut = view_field_is_cut(frame) };
	for (int count = 0; view_next(view, &rest, &field); count++) {
		uint64_t missing = frame->value - (field.bytes.start - frame->bytes.start);

		if (count == PACKET_FIELDS_MAX ||
		    (view_field_is_cut(&field) && field.value > missing))
			return false;
		switch (field.tag) {
		case NUMBER_TAG(8):
			packet->timestamp = field.value;
			break;
		case NUMBER_TAG(10):
			packet->writer = field.value;
			packet->has_writer = true;
			break;
		case BYTES_TAG(12):
			packet->interned_data = field.bytes;
			break;
		case NUMBER_TAG(13):
			packet->clears_state = field.value & SEQ_INCREMENTAL_STATE_CLEARED;
			break;
		case NUMBER_TAG(42):
			packet->dropped = field.value;
			break;
		case NUMBER_TAG(58):
			packet->clock = field.value;
			break;
		case BYTES_TAG(59):
			packet->defaults = field.bytes;
			break;
		case NUMBER_TAG(98):
			packet->machine = field.value;
			break;
		default:
			if ((field.tag & 7) != WIRE_BYTES) {
				if (is_known_kind(field.tag >> 3))
					return false;
			} else if (!is_known_kind(packet->kind)) {
				packet->kind = field.tag >> 3;
				packet->data = field.bytes;
				note_cpu(view, packet);
			}
		}
	}
	return rest.start == rest.end ||
	       (packet->is_cut && rest.end - rest.start < 2 * VARINT_MAX_SIZE);
}

static bool starts_packet(struct view *view, uint64_t offset)
{
	struct wire byte = view_bytes(view, (struct extent){ offset, offset + 1 });

	return byte.at && *byte.at == PACKET_TAG;
}

/* Stricter than parse_packet(), because messages inside a packet can look like one. */
static bool is_plainly_packet(struct view *view, struct extent rest)
{
	struct view_field frame;
	struct packet packet;

	return view_next(view, &rest, &frame) && frame.tag == PACKET_TAG &&
	       !view_field_is_cut(&frame) &&
	       (rest.start == rest.end || starts_packet(view, rest.start)) &&
	       parse_packet(view, &frame, &packet) &&
	       (packet_compression(&packet) || (packet.has_writer && is_known_kind(packet.kind)));
}

/* Moves REST on to the next packet after its start, or to its end. */
static void find_next_packet(struct view *view, struct extent *rest)
{
	/* A file could be written so that every byte sends the search somewhere else. */
	uint64_t reads_max = view->size / 64 + 4096;

	for (rest->start++; rest->start < rest->end; rest->start++) {
		struct extent step = { rest->start, MIN(rest->start + SEARCH_STEP, rest->end) };

		if (view->reads > reads_max || view->error)
			break;
		if (!starts_packet(view, step.start)) {
			struct wire bytes = view_bytes(view, step);
			const uint8_t *tag =
				bytes.at ? memchr(bytes.at, PACKET_TAG, wire_size(bytes)) : NULL;

			rest->start = (tag ? step.start + (tag - bytes.at) : step.end) - 1;
		} else if (is_plainly_packet(view, *rest)) {
			return;
		}
	}
	rest->start = rest->end;
}

static bool find_compressed(struct view *view, struct extent *rest, struct packet *ret)
{
	struct view_field frame;

	do {
		uint64_t origin = rest->start;

		if (!view_next(view, rest, &frame) || frame.tag != PACKET_TAG ||
		    !parse_packet(view, &frame, ret) || ret->is_cut)
			return false;
		ret->origin = origin;
	} while (!packet_compression(ret));
	return true;
}

static struct error *scan_compressed(struct scan *scan, struct view *view,
				     const struct packet *packet)
{
	if (!scan->ahead)
		scan->ahead = inflate_ahead_create(scan->file, packet->origin, find_compressed);

	const struct inflated *ready = inflate_ahead_take(scan->ahead, packet->origin);
	size_t limit = MIN(scan->allowance, (uint64_t)PACKETS_HELD_MAX_MIB << 20);
	SCOPED(free) struct inflated own = { 0 };
	SCOPED(error) struct error *damage = NULL;

	if (!ready) {
		struct wire packed = view_bytes(view, packet->data);

		damage = inflate_stream(packet_compression(packet), packed.at, wire_size(packed),
					limit, &own);
	}

	struct inflated plain = ready ? *ready : own;

	if (plain.count > limit)
		return error_new(
			"its compressed packets inflate past the limits: %d MiB for one, and for all "
			"%d MiB plus %d times the size of the file",
			PACKETS_HELD_MAX_MIB, UNPACKED_BASE_MIB, UNPACKED_RATIO);
	scan->allowance -= plain.count;
	scan->compression = packet->kind == PACKET_ZSTD ? "zstd" : "zlib";
	/* What comes before a cut is sound, but corrupt data may inflate to anything. */
	if (damage && !packet->is_cut)
		return scan_loss(scan, packet->origin, damage->message);

	struct view inside = view_of_bytes(plain.at, plain.count);
	struct extent rest = { 0, plain.count };
	struct view_field frame;
	struct packet inner;

	while (view_next(&inside, &rest, &frame)) {
		if (frame.tag != PACKET_TAG || !parse_packet(&inside, &frame, &inner) ||
		    packet_compression(&inner) || (inner.is_cut && !packet->is_cut)) {
			rest.start = 0;
			break;
		}
		inner.origin = packet->origin;
		TRY(scan_packet(scan, &inside, &inner));
	}
	if (rest.start < rest.end && !packet->is_cut)
		return scan_loss(scan, packet->origin, "a compressed packet holds a malformed one");
	return NULL;
}

static struct error *take_packet(struct scan *scan, struct view *view, const struct packet *packet)
{
	if ((packet->data.end - packet->data.start) >> 20 >= PACKETS_HELD_MAX_MIB ||
	    (packet->interned_data.end - packet->interned_data.start) >> 20 >=
		    PACKETS_HELD_MAX_MIB ||
	    (packet->defaults.end - packet->defaults.start) >> 20 >= PACKETS_HELD_MAX_MIB)
		return error_new("a packet passes the limit of %d MiB", PACKETS_HELD_MAX_MIB);
	if (packet_compression(packet))
		return scan_compressed(scan, view, packet);
	return scan_packet(scan, view, packet);
}

static struct error *scan_next(struct scan *scan, struct view *view, struct extent *rest)
{
	uint64_t origin = rest->start;
	struct view_field frame;
	struct packet packet;
	bool is_packet = view_next(view, rest, &frame) && frame.tag == PACKET_TAG &&
			 parse_packet(view, &frame, &packet);

	packet.origin = origin;
	if (is_packet && !packet.is_cut)
		return take_packet(scan, view, &packet);
	rest->start = origin;
	find_next_packet(view, rest);
	/* A length that passes the end of the file is a cut only if no packet follows. */
	if (rest->start < rest->end)
		return scan_loss(scan, origin, "a packet is malformed");
	if (is_packet)
		TRY(take_packet(scan, view, &packet));
	return scan_loss(scan, origin,
			 is_packet ? "the file ends inside a packet" : "the rest is not packets");
}

static struct error *scan_all(struct scan *scan, struct view *view)
{
	struct error *error = NULL;

	for (struct extent rest = { 0, view->size };
	     rest.start < rest.end && !view->error && !error;)
		error = scan_next(scan, view, &rest);
	if (scan->ahead)
		inflate_ahead_destroy(TAKE(scan->ahead));
	return error ?: TAKE(view->error);
}

struct error *perfetto_scan(struct perfetto_file *file, uint64_t *other_machine)
{
	SCOPED(view) struct view view = view_of_source(&file->source);
	SCOPED(scan) struct scan scan;

	scan_init(&scan, file);
	scan.allowance = wrapper_allowance(view.size);
	TRY(scan_all(&scan, &view));
	if (scan.has_bundles || !scan.guest || file->machine)
		return scan_finish(&scan);
	if (scan.has_several_guests)
		return error_new(
			"its kernel events are of several relayed machines, and a table can be "
			"of only one; record each machine in a trace of its own");
	*other_machine = scan.guest;
	return NULL;
}

static bool has_control_bytes(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] < '\t' || (bytes[i] > '\r' && bytes[i] < 0x1b))
			return true;
	}
	return false;
}

/* There is no magic number, and a packet's tag is a line feed, with which text can start too. */
bool perfetto_recognize(const uint8_t *head, size_t size)
{
	struct view view = view_of_bytes(head, size);
	struct extent rest = { 0, size };
	struct view_field frame;
	struct packet packet;

	if (!size || *head != PACKET_TAG)
		return false;
	while (view_next(&view, &rest, &frame) && frame.tag == PACKET_TAG &&
	       parse_packet(&view, &frame, &packet)) {
		if ((packet.has_writer || is_known_kind(packet.kind)) &&
		    has_control_bytes(head, rest.start))
			return true;
	}
	/* The first packet may be the damaged one. */
	rest.start = 0;
	find_next_packet(&view, &rest);
	return rest.start < rest.end && has_control_bytes(head, rest.start);
}
