#ifdef HAVE_BABELTRACE2
#include "formats/input/ctf/chunks.h"

#include "util/memory_cap.h"
#include "util/number.h"

/*
 * A chunk ends with a packet where it can. Only a packet's end shows whether the times in it are
 * right, and an event can be garbage though only the next one fails.
 */
#define CHUNK_SIZE (128 << 10)
#define CHUNK_SIZE_MAX (2 << 20)
#define STEP_BACK_MAX (100 * NS_PER_MS)
#define NO_TIME (-1)
/* An event's header holds at least these bits of its time. */
#define SHORT_TIME_MASK ((1 << 27) - 1)

char *library_failure(void)
{
	const bt_error *error = bt_current_thread_take_error();
	const char *cause = "libbabeltrace2 gives no cause";

	memory_cap_check();
	if (error && bt_error_get_cause_count(error))
		cause = bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0));

	/* After a colon, it lists the addresses of its own objects. */
	char *text = xstrndup(cause, MIN(strcspn(cause, ":`\n"), 200));

	for (size_t length = strlen(text); length && strchr(". ", text[length - 1]);)
		text[--length] = '\0';
	if (error)
		bt_error_release(error);
	return text;
}

static int64_t time_of(const bt_clock_snapshot *snapshot)
{
	int64_t time;

	if (bt_clock_snapshot_get_ns_from_origin(snapshot, &time) !=
	    BT_CLOCK_SNAPSHOT_GET_NS_FROM_ORIGIN_STATUS_OK) {
		bt_current_thread_clear_error();
		return NO_TIME;
	}
	return time >= 0 && time <= TIME_MAX ? time : NO_TIME;
}

static void add_header(struct stream_reader *reader, int32_t kind, int64_t time, size_t size)
{
	message_add(&reader->chunk, &(struct record_header){ kind, size, time },
		    sizeof(struct record_header));
}

static void add_gap(struct stream_reader *reader, int64_t start, int64_t end, uint64_t lost)
{
	add_header(reader, RECORD_GAP, MIN(start, end), 2 * sizeof(uint64_t));
	message_add_number(&reader->chunk, end);
	message_add_number(&reader->chunk, lost);
}

static void add_damage(struct stream_reader *reader, const char *cause)
{
	add_header(reader, RECORD_DAMAGE, reader->last, strlen(cause));
	message_add(&reader->chunk, cause, strlen(cause));
}

static void start_skipping(struct stream_reader *reader, const char *cause)
{
	if (!reader->is_skipping)
		add_damage(reader, cause);
	reader->is_skipping = true;
}

/* Takes back the packet's events from the first one after TIME, or else only its last one. */
static void take_back(struct stream_reader *reader, int64_t time)
{
	struct message *chunk = &reader->chunk;
	struct record_header header;

	for (size_t at = reader->packet_at; at < chunk->count; at += sizeof(header) + header.size) {
		memcpy(&header, chunk->at + at, sizeof(header));
		if (header.kind >= 0 &&
		    (header.time > time || at + sizeof(header) + header.size == chunk->count)) {
			chunk->count = at;
			return;
		}
		reader->last = header.time;
	}
}

/* For when what follows the last event is garbage, which may begin inside that event. */
static void take_back_last(struct stream_reader *reader)
{
	if (reader->packet_at < reader->chunk.count)
		reader->last = MAX(reader->packet_start, 0);
	take_back(reader, TIME_MAX);
}

/*
 * A power cut can leave a block of zeros in a file. Those decode well, as the event with the ID 0.
 * A real one has almost never both a time that ends in so many zeros and nothing in its fields.
 */
static bool is_made_of_zeros(const struct event_class *class, const bt_event *event,
			     const bt_clock_snapshot *snapshot)
{
	return !(bt_clock_snapshot_get_value(snapshot) & SHORT_TIME_MASK) &&
	       !bt_event_class_get_id(class->class) && event_is_blank(class, event);
}

static void add_event(struct stream_reader *reader, const bt_message *message)
{
	const bt_event *event = bt_message_event_borrow_event_const(message);
	const struct ctf_job *job = reader->job;
	size_t *place = map_find(&reader->classes->places,
				 MAP_KEY((uintptr_t)bt_event_borrow_class_const(event)));
	const bt_clock_snapshot *snapshot =
		bt_message_event_borrow_default_clock_snapshot_const(message);
	int64_t time = time_of(snapshot);

	/* After zeros, neither the times nor the places where events begin can be trusted. */
	if (reader->has_met_zeros)
		return;
	if (is_made_of_zeros(&reader->classes->all.at[*place], event, snapshot)) {
		take_back_last(reader);
		reader->has_met_zeros = true;
		reader->is_skipping = false;
		return start_skipping(reader, "a packet has zeros in place of events");
	}
	if (time == NO_TIME || time < reader->last - STEP_BACK_MAX)
		return start_skipping(reader, "its time runs backwards");
	if (reader->is_skipping)
		add_gap(reader, reader->last, time, 0);
	reader->is_skipping = false;
	reader->last = MAX(reader->last, time);

	size_t at = reader->chunk.count;

	add_header(reader, (int32_t)*place, time, 0);
	if (*place < job->class_count && job->needs_fields[*place]) {
		event_class_add_values(&reader->classes->all.at[*place], event, &reader->chunk);

		uint32_t size = reader->chunk.count - at - sizeof(struct record_header);

		memcpy(reader->chunk.at + at + offsetof(struct record_header, size), &size,
		       sizeof(size));
	}
}

static const bt_stream_class *class_of(const struct stream_reader *reader)
{
	return bt_stream_borrow_class_const(reader->stream);
}

/* TIME is the first that the stream tells of. */
static void note_beginning(struct stream_reader *reader, int64_t time)
{
	if (!reader->has_begun && reader->job->marks_edges && time != NO_TIME)
		add_header(reader, RECORD_BEGINNING, time, 0);
	reader->has_begun = true;
}

static void begin_stream(struct stream_reader *reader, const bt_message *message)
{
	reader->stream = bt_message_stream_beginning_borrow_stream_const(message);
	bt_stream_get_ref(reader->stream);
	reader->cpu = CPU_UNKNOWN;
	if (!reader->classes->places.entries)
		event_classes_init(reader->classes,
				   bt_stream_class_borrow_trace_class_const(class_of(reader)));
	/* Events with no time are of no use. */
	reader->has_ended = !bt_stream_class_borrow_default_clock_class_const(class_of(reader));
}

static void begin_packet(struct stream_reader *reader, const bt_message *message)
{
	const bt_field *context = bt_packet_borrow_context_field_const(
		bt_message_packet_beginning_borrow_packet_const(message));
	const bt_field *cpu =
		context ? bt_field_structure_borrow_member_field_by_name_const(context, "cpu_id")
			: NULL;
	int64_t time = NO_TIME;

	if (cpu && !reader->has_packets && field_number(cpu) < CPUS_MAX)
		reader->cpu = field_number(cpu);
	if (bt_stream_class_packets_have_beginning_default_clock_snapshot(class_of(reader)))
		time = time_of(
			bt_message_packet_beginning_borrow_default_clock_snapshot_const(message));
	note_beginning(reader, time);
	if (reader->has_packets && reader->job->marks_holes && time > reader->packet_end)
		add_gap(reader, reader->packet_end, time, 0);
	reader->has_packets = true;
	reader->has_met_zeros = false;
	reader->packet_start = time;
	reader->packet_at = reader->chunk.count;
}

static void end_packet(struct stream_reader *reader, const bt_message *message)
{
	int64_t time = NO_TIME;

	if (bt_stream_class_packets_have_end_default_clock_snapshot(class_of(reader)))
		time = time_of(bt_message_packet_end_borrow_default_clock_snapshot_const(message));
	/* A packet that its writer never closed has no end. */
	if (time > reader->packet_start && reader->packet_start != NO_TIME &&
	    reader->last - STEP_BACK_MAX > time) {
		reader->last = reader->packet_start;
		take_back(reader, time);
		reader->is_skipping = false;
		start_skipping(reader, "its time lies past its packet's end");
	}
	reader->packet_end = MAX(time, reader->last);
	reader->packet_at = reader->chunk.count;
}

static void add_loss(struct stream_reader *reader, int64_t start, int64_t end, uint64_t lost)
{
	note_beginning(reader, start);
	add_gap(reader, start == NO_TIME ? reader->last : start,
		end == NO_TIME ? UNTIL_THE_END : end, lost);
}

static void add_discarded_events(struct stream_reader *reader, const bt_message *message)
{
	uint64_t count;

	if (bt_message_discarded_events_get_count(message, &count) !=
	    BT_PROPERTY_AVAILABILITY_AVAILABLE)
		count = 0;
	if (!bt_stream_class_discarded_events_have_default_clock_snapshots(class_of(reader)))
		return add_loss(reader, NO_TIME, NO_TIME, count);
	add_loss(reader,
		 time_of(bt_message_discarded_events_borrow_beginning_default_clock_snapshot_const(
			 message)),
		 time_of(bt_message_discarded_events_borrow_end_default_clock_snapshot_const(
			 message)),
		 count);
}

static void add_discarded_packets(struct stream_reader *reader, const bt_message *message)
{
	if (!bt_stream_class_discarded_packets_have_default_clock_snapshots(class_of(reader)))
		return add_loss(reader, NO_TIME, NO_TIME, 0);
	if (reader->job->marks_holes)
		return;
	add_loss(reader,
		 time_of(bt_message_discarded_packets_borrow_beginning_default_clock_snapshot_const(
			 message)),
		 time_of(bt_message_discarded_packets_borrow_end_default_clock_snapshot_const(
			 message)),
		 0);
}

static void end_stream(struct stream_reader *reader, const char *damage)
{
	if (damage)
		add_damage(reader, damage);
	if (damage || reader->is_skipping)
		add_gap(reader, reader->last, UNTIL_THE_END, 0);
	else if (reader->job->marks_edges && reader->has_packets)
		add_gap(reader, reader->packet_end, UNTIL_THE_END, 0);
	reader->has_ended = true;
}

static bool fetch_messages(struct stream_reader *reader)
{
	bt_message_iterator_next_status status =
		bt_message_iterator_next(reader->iterator, &reader->messages, &reader->count);

	reader->next = 0;
	if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_OK)
		return true;
	if (status == BT_MESSAGE_ITERATOR_NEXT_STATUS_END) {
		end_stream(reader, NULL);
		return false;
	}

	SCOPED(free) char *cause = library_failure();
	SCOPED(free) char *damage = xasprintf("libbabeltrace2 cannot read on (%s)", cause);

	take_back_last(reader);
	end_stream(reader, damage);
	return false;
}

/* Takes in one message. */
static void step(struct stream_reader *reader)
{
	if (reader->next == reader->count && !fetch_messages(reader))
		return;

	const bt_message *message = reader->messages[reader->next++];
	bt_message_type type = bt_message_get_type(message);

	if (type == BT_MESSAGE_TYPE_EVENT)
		add_event(reader, message);
	else if (type == BT_MESSAGE_TYPE_STREAM_BEGINNING)
		begin_stream(reader, message);
	else if (type == BT_MESSAGE_TYPE_PACKET_BEGINNING)
		begin_packet(reader, message);
	else if (type == BT_MESSAGE_TYPE_PACKET_END)
		end_packet(reader, message);
	else if (type == BT_MESSAGE_TYPE_DISCARDED_EVENTS)
		add_discarded_events(reader, message);
	else if (type == BT_MESSAGE_TYPE_DISCARDED_PACKETS)
		add_discarded_packets(reader, message);
	bt_message_put_ref(message);
}

void stream_reader_peek(struct stream_reader *reader)
{
	while (!reader->has_ended && !reader->has_packets)
		step(reader);
}

void stream_reader_close(struct stream_reader *reader)
{
	for (; reader->next < reader->count; reader->next++)
		bt_message_put_ref(reader->messages[reader->next]);
	BT_MESSAGE_ITERATOR_PUT_REF_AND_RESET(reader->iterator);
}

static void start_chunk(struct stream_reader *reader)
{
	reader->chunk.count = reader->packet_at = 0;
	reader->chunks_made++;
}

void stream_reader_next(struct stream_reader *reader)
{
	start_chunk(reader);
	while (!reader->has_ended && reader->packet_at < CHUNK_SIZE &&
	       reader->chunk.count < CHUNK_SIZE_MAX)
		step(reader);
}

void stream_reader_give_up(struct stream_reader *reader)
{
	start_chunk(reader);
	end_stream(reader, "libbabeltrace2 crashes on what follows");
}
#endif
