#include "formats/input/ring/stream.h"

#include <inttypes.h>

#include "formats/input/ring/shortfall.h"

/* What a whole buffer holds. */
struct contents {
	struct type_set types;
	uint64_t records;
	bool is_damaged;
};

/* Adds BUFFER to CONTENTS. It takes a pass of its own, so it waits until a loss is likely. */
static struct error *look_through(struct ring_pass *pass, const struct ring_buffer *buffer,
				  struct contents *contents)
{
	struct request request = request_for_nothing(pass->request);
	SCOPED(decode_ahead) struct decode_ahead *pieces = NULL;

	TRY(decode_ahead_create(pass->ring, buffer, 1, &request, &pieces));
	for (struct decoded_chunk *piece; (piece = decode_ahead_next(pieces, 0));) {
		type_set_unite(&contents->types, &piece->pages.batch.present);
		contents->records += piece->pages.records;
		contents->is_damaged |= piece->chunk.damage || piece->pages.damage;
	}
	return NULL;
}

static struct type_set instance_events(struct ring_pass *pass, unsigned int instance)
{
	struct type_set *events = map_insert(&pass->instance_events, MAP_KEY(instance));
	struct contents contents = { 0 };

	if (!type_set_is_empty(events))
		return *events;

	bool alone = ring_instance_is_alone(pass->ring, instance);

	VECTOR_EACH(buffer, &pass->ring->buffers) {
		if (!alone && buffer->instance == instance && buffer_has_data(buffer) &&
		    !pass->error)
			pass->error = look_through(pass, buffer, &contents);
	}
	*events = contents.types;
	/* An instance of which no record is left could have held anything. */
	if (type_set_is_empty(events))
		*events = ALL_TYPES;
	return *events;
}

static void attribute_gap(struct ring_pass *pass, struct event *gap, unsigned int instance)
{
	if (pass->request->survey == SURVEY_OF_COPIES)
		gap->surveyed.instance = instance;
	else
		gap->gap.concerns = instance_events(pass, instance);
}

static void add_gap(struct stream *stream, struct ring_pass *pass, int64_t end)
{
	const struct ring_buffer *buffer = &pass->ring->buffers.at[stream->index];

	stream->gap = (struct event){
		.time = stream->has_records ? stream->last : START_UNKNOWN,
		.cpu = buffer->cpu,
		.type = EVENT_GAP,
		.gap = { end },
	};
	attribute_gap(pass, &stream->gap, buffer->instance);
	stream->run.at = &stream->gap;
	stream->run.end = stream->run.at + 1;
	recording_count_gap(pass->ring->recording, buffer->cpu, stream->loss.events);
}

static void report_damage(struct recording *recording, const struct decoded_chunk *piece)
{
	const struct chunk *chunk = &piece->chunk;
	const char *cause = chunk->damage ? chunk->damage->message : piece->pages.damage;

	if (cause)
		recording_damage(recording, "CPU %u at offset %#" PRIx64 ": %s", piece->buffer->cpu,
				 chunk->offset + (piece->buffer->compression
							  ? 0
							  : piece->pages.damage_offset),
				 cause);
}

/*
 * A time that has leapt ahead at either end of a piece would make all later ones look damaged. Few
 * pieces move time on this far, so those can afford a look at the next page.
 */
static void check_leap(const struct stream *stream, const struct ring *ring,
		       struct decoded_chunk *piece)
{
	struct pages *pages = &piece->pages;
	uint8_t stamp[8];

	if (!pages->records || pages->last - stream->last < NS_PER_S || ring->retime ||
	    !chunk_following_stamp(piece->buffer, &piece->chunk, stamp))
		return;

	int64_t next = page_time(ring, stamp);

	if (next > 0 && next >= stream->last && next < pages->last - BACKWARDS_MAX)
		pages_discard(pages, "its time lies ahead of the next page's");
}

/*
 * No page comes before the first to show that its time is too early. But it would be chance indeed
 * if a busy page filled up just as every CPU fell silent for long.
 */
static void check_first_page(const struct ring *ring, struct decoded_chunk *piece,
			     int64_t others_first)
{
	struct pages *pages = &piece->pages;
	int64_t end = pages->first_page_end, next = pages->second_page_start;
	int64_t silence = MAX(5 * NS_PER_S, 2 * MIN(end - pages->first, TIME_MAX / 2));
	uint8_t stamp[8];

	if (!end || ring->retime || others_first - end <= silence)
		return;
	if (!next && chunk_following_stamp(piece->buffer, &piece->chunk, stamp))
		next = page_time(ring, stamp);
	if (next - end > silence)
		pages_discard(pages, "its first page's time lies long before all others");
}

/*
 * `trace-cmd record -m` throws away a buffer's oldest pages, a third of them or more, and flags
 * none. Only a count of the records shows it, and that has to come before the gap is delivered. So
 * the first piece gives an estimate, and a buffer that seems to fall short is counted.
 */
static void check_discarded(struct stream *stream, struct ring_pass *pass,
			    const struct decoded_chunk *first)
{
	const struct ring_buffer *buffer = first->buffer;
	uint64_t pieces = buffer->compression ? buffer->chunks
					      : buffer->size / MAX(first->chunk.plain_size, 1);
	struct contents contents = { 0 };

	if (!missing_records(pass->ring, buffer,
			     MAX(first->pages.records * pieces / 3 * 4, buffer->promised)) ||
	    pass->error)
		return;
	pass->error = look_through(pass, buffer, &contents);
	stream->discarded =
		contents.is_damaged ? 0 : discarded_records(pass->ring, buffer, contents.records);
	loss_add(&stream->loss, (struct loss){ stream->discarded, stream->discarded });
}

static void warn_of_discarded(const struct stream *streams, size_t count, struct ring_pass *pass)
{
	uint64_t discarded = 0, counted = 0;

	for (size_t i = 0; i < count; i++) {
		discarded += streams[i].discarded;
		counted += counted_records(&pass->ring->buffers.at[i]);
	}
	if (discarded)
		notes_add(&pass->ring->recording->warnings,
			  "%" PRIu64 " of the %" PRIu64
			  " events that the statistics count are not in "
			  "the recording: 'trace-cmd record -m' discards the oldest, and so does "
			  "another reader of the buffer",
			  discarded, counted);
}

void streams_begin(struct stream *streams, size_t count, struct ring_pass *pass)
{
	struct decoded_chunk *earliest = NULL;
	int64_t others_first = INT64_MAX;

	for (size_t i = 0; i < count; i++) {
		struct decoded_chunk *piece = streams[i].first_piece =
			decode_ahead_next(pass->pieces, i);

		streams[i].index = i;
		if (!piece || !piece->pages.records)
			continue;
		check_discarded(&streams[i], pass, piece);
		/* A buffer that has wrapped need not have been silent before its first record. */
		if (piece->pages.before.happened || streams[i].discarded)
			others_first = 0;
		if (earliest)
			others_first =
				MIN(others_first, MAX(earliest->pages.first, piece->pages.first));
		if (!earliest || piece->pages.first < earliest->pages.first)
			earliest = piece;
	}
	if (earliest)
		check_first_page(pass->ring, earliest, others_first);
	warn_of_discarded(streams, count, pass);
}

/* Pieces are decoded apart, so only here can one be seen to start before the last one's end. */
static void keep_order(struct stream *stream, struct ring_pass *pass, struct pages *pages)
{
	if (!pages->records || pages->first >= stream->last)
		return;
	if (pages->first < stream->last - BACKWARDS_MAX) {
		pages_discard(pages, "its time runs backwards");
		return;
	}
	pass->held_still++;
	pages->first = stream->last;
	pages->last = MAX(pages->last, stream->last);
	VECTOR_EACH(event, &pages->batch) {
		event->time = MAX(event->time, stream->last);
		if (event->type == EVENT_GAP)
			event->gap.end = MAX(event->gap.end, stream->last);
	}
}

static void account(struct stream *stream, struct ring_pass *pass, struct decoded_chunk *piece)
{
	struct recording *recording = pass->ring->recording;
	struct pages *pages = &piece->pages;
	unsigned int cpu = piece->buffer->cpu;

	report_damage(recording, piece);
	recording_count(recording, cpu, pages->records - pages->copies, pages->first, pages->last);
	type_set_unite(&recording->found.present, &pages->batch.present);
	stream->records += pages->records;
	stream->damaged |= piece->chunk.damage || pages->damage;
	stream->flagged |= pages->flagged;
	pass->held_still += pages->held_still;
	pass->bytes_done += piece->chunk.stored_size;
	if (pass->request->progress)
		pass->request->progress(pass->bytes_done, pass->bytes_total);
	if (!pages->gap_losses.count)
		return;
	VECTOR_EACH(lost_events, &pages->gap_losses)
		recording_count_gap(recording, cpu, *lost_events);
	VECTOR_EACH(event, &pages->batch) {
		if (event->type == EVENT_GAP)
			attribute_gap(pass, event, piece->buffer->instance);
	}
}

/* For a shortfall that was too small for check_discarded() to suspect. */
static void check_count(const struct stream *stream, struct ring_pass *pass)
{
	const struct ring_buffer *buffer = &pass->ring->buffers.at[stream->index];
	struct recording *recording = pass->ring->recording;

	if (stream->discarded || !missing_records(pass->ring, buffer, stream->records))
		return;
	recording->found.has_unplaced_loss = true;
	notes_add(&recording->warnings,
		  "CPU %u has only %" PRIu64 " of the %" PRIu64
		  " events that its statistics count, "
		  "and nothing says when the others were: sums and counts may be too low",
		  buffer->cpu, stream->records, counted_records(buffer));
}

static void add_unread(struct stream *stream, struct ring_pass *pass, uint64_t unread)
{
	/* Where either end may be lost, the gap at the start has the count. */
	loss_add(&stream->loss, (struct loss){ true, stream->discarded ? 0 : unread });
	notes_add(
		&pass->ring->recording->warnings,
		"the newest events of some CPUs stayed in the kernel's buffer, and are not in the "
		"recording; stop tracing before the buffers are read");
}

/* Losses that only the statistics tell of. True if the stream ends with a gap. */
static bool end_stream(struct stream *stream, struct ring_pass *pass)
{
	const struct ring_buffer *buffer = &pass->ring->buffers.at[stream->index];
	uint64_t unplaced =
		buffer->stats.commit_overrun + (stream->flagged ? 0 : buffer->stats.overrun);
	uint64_t unread = unread_records(pass->ring, buffer, stream->records);

	stream->ended = true;
	if (unread)
		add_unread(stream, pass, unread);
	else
		check_count(stream, pass);
	pass->ring->recording->found.has_unplaced_loss |= unplaced != 0;
	if (unplaced)
		notes_add(&pass->ring->recording->warnings,
			  "CPU %u's statistics count %" PRIu64 " overrun event%s, and no page says "
			  "when: sums and counts may be too low",
			  buffer->cpu, unplaced, plural(unplaced));
	loss_add(&stream->loss, (struct loss){ buffer->stats.dropped, buffer->stats.dropped });
	loss_add(&stream->loss, (struct loss){ buffer->cut });
	if (stream->records < buffer->promised && !stream->flagged && !stream->damaged &&
	    !buffer->cut && !unread) {
		recording_damage(pass->ring->recording,
				 "CPU %u has only %" PRIu64 " of the %" PRIu64
				 " records that its statistics count",
				 buffer->cpu, stream->records, buffer->promised);
		stream->loss.happened = true;
	}
	if (stream->loss.happened)
		add_gap(stream, pass, UNTIL_THE_END);
	return stream->loss.happened;
}

bool stream_advance(struct stream *stream, struct ring_pass *pass)
{
	struct batch *batch = TAKE(stream->after_gap);

	while (!batch || !batch->count) {
		if (stream->ended)
			return false;

		struct decoded_chunk *piece = TAKE(stream->first_piece);

		if (!piece)
			piece = decode_ahead_next(pass->pieces, stream->index);
		if (!piece)
			return end_stream(stream, pass);

		struct pages *pages = &piece->pages;

		check_leap(stream, pass->ring, piece);
		keep_order(stream, pass, pages);
		account(stream, pass, piece);
		loss_add(&stream->loss, pages->before);
		if (!pages->records) {
			loss_add(&stream->loss, pages->after);
			continue;
		}
		batch = &pages->batch;
		if (stream->loss.happened) {
			add_gap(stream, pass, pages->first);
			stream->after_gap = batch;
		}
		stream->loss = pages->after;
		stream->last = pages->last;
		stream->has_records = true;
		if (stream->after_gap)
			return true;
	}
	stream->run.at = batch->at;
	stream->run.end = batch->at + batch->count;
	return true;
}
