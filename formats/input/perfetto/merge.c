/* One pass: threads decode the lanes ahead, and the caller's thread merges them by time. */
#include <inttypes.h>

#include "formats/input/io/merge.h"
#include "formats/input/perfetto/frequencies.h"
#include "formats/input/perfetto/lane.h"
#include "formats/input/perfetto/samples.h"
#include "util/prefetch.h"

/* Pieces ahead, over all lanes and for each thread. */
#define PIECES_PER_THREAD 16
#define PIECE_EVENTS_MAX 1024
/* With hundreds of lanes, pieces shrink so that one of each stays near this many events. */
#define EVENTS_BUDGET 65536
#define PIECE_EVENTS_MIN 16

struct stream {
	struct pending_events run;
	const struct lane_index *index;
	/* Both are NULL for a lane of bundles. */
	struct frequency_polls *polls;
	struct sample_stream *samples;
};

struct perfetto_pass {
	const struct perfetto_file *file;
	const struct request *request;
	struct all_descriptors descriptors;
	VECTOR(struct lane) lanes; /* those of bundles, which come first in the file's list */
	VECTOR(struct translator *) translators; /* by thread */
	VECTOR(struct stream) streams; /* of bundles, then of samples, then of polls */
	struct sample_pass samples;
	struct prefetch *prefetch;
	size_t piece_events;
	struct map writer_types; /* what types_of() has found */
	VECTOR(bool) is_flagged; /* by CPU: a bundle has told of an overrun */
	uint64_t bytes_done, held_still, stale, parse_errors;
	struct error *error;
};

struct slot {
	struct lane *lane;
	struct lane_piece piece;
};

static void pass_scope_end(struct perfetto_pass *pass)
{
	if (pass->prefetch)
		prefetch_destroy(pass->prefetch);
	VECTOR_EACH(stream, &pass->streams) {
		if (stream->polls)
			frequency_polls_deinit(stream->polls);
		free(stream->polls);
		if (stream->samples)
			free(stream->samples->batch.at);
		free(stream->samples);
	}
	sample_pass_deinit(&pass->samples);
	VECTOR_EACH(lane, &pass->lanes)
		lane_deinit(lane);
	VECTOR_EACH(translator, &pass->translators)
		translator_destroy(*translator);
	free(pass->streams.at);
	free(pass->lanes.at);
	free(pass->translators.at);
	free(pass->is_flagged.at);
	map_deinit(&pass->writer_types);
	all_descriptors_deinit(&pass->descriptors);
	error_destroy(pass->error);
}

static bool claim(void *context, size_t number, void *slot)
{
	struct perfetto_pass *pass = context;

	((struct slot *)slot)->lane = &pass->lanes.at[number];
	return !pass->lanes.at[number].has_ended;
}

static void prepare(void *context, unsigned int thread, void *prepared)
{
	struct perfetto_pass *pass = context;
	struct slot *slot = prepared;

	lane_decode(slot->lane, pass->translators.at[thread], pass->piece_events, &slot->piece);
}

static void release(void *slot)
{
	lane_piece_deinit(&((struct slot *)slot)->piece);
}

/*
 * The types of WRITER's lanes, or of only one if that is given. It takes a pass of its own, which
 * is why it waits until one of several writers or layers has a gap.
 */
static struct error *find_types(struct perfetto_pass *pass, uint32_t writer,
				const struct lane_index *only, struct type_set *ret)
{
	struct request request = *pass->request;
	struct lane_piece piece = { 0 };
	struct translator *translator;

	request.wanted = (struct type_set){ 0 };
	piece.error = translator_create(pass->file, &request, &translator);
	for (size_t i = 0; i < pass->lanes.count && !piece.error; i++) {
		struct lane lane;

		if (pass->file->lanes.at[i].writer != writer ||
		    (only && only != &pass->file->lanes.at[i]))
			continue;
		lane_init(&lane, pass->file, &pass->file->lanes.at[i], &pass->descriptors);
		while (!lane.has_ended) {
			lane_decode(&lane, translator, PIECE_EVENTS_MAX, &piece);
			type_set_unite(ret, &piece.batch.present);
			if (piece.records)
				type_set_add(ret, EVENT_RECORD);
			/* What the damage took could have been anything. */
			if (piece.damage && !lane.has_records)
				*ret = ALL_TYPES;
		}
		lane_deinit(&lane);
	}
	translator_destroy(translator);
	free(piece.batch.at);
	return piece.error;
}

/*
 * Each ftrace data source is a writer, and loses only the events that it records. So does a LAYER
 * of one, which may be NULL.
 */
static struct type_set types_of(struct perfetto_pass *pass, uint32_t writer,
				const struct lane_index *layer)
{
	bool is_known, is_alone = !layer;
	struct type_set *types =
		map_claim(&pass->writer_types, MAP_KEY(writer, (uintptr_t)layer), &is_known);

	if (is_known)
		return *types;
	for (size_t i = 0; i < pass->lanes.count; i++)
		is_alone &= pass->file->lanes.at[i].writer == writer;
	*types = is_alone ? ALL_TYPES : (struct type_set){ 0 };
	if (!is_alone && !pass->error)
		pass->error = find_types(pass, writer, layer, types);
	return *types;
}

static void complete_gaps(struct perfetto_pass *pass, const struct lane_index *index,
			  struct lane_piece *piece)
{
	struct batch *batch = &piece->batch;
	/* Every layer has a gap for lost packets, but only one bundle tells of an overrun. */
	bool is_of_layer = index->layer && !piece->follows_overrun;
	struct type_set types = types_of(pass, index->writer, is_of_layer ? index : NULL);

	/* A source whose events the kernel lacks still writes bundles, with nothing in them. */
	if (type_set_is_empty(&types))
		batch->count = 0;
	VECTOR_EACH(event, batch) {
		if (event->type != EVENT_GAP)
			continue;
		event->gap.concerns = types;
		recording_count_gap(pass->file->recording, index->cpu, 0);
	}
}

static void account(struct perfetto_pass *pass, const struct lane_index *index,
		    struct lane_piece *piece)
{
	struct recording *recording = pass->file->recording;

	if (piece->damage)
		recording_damage(recording, "CPU %u at offset %#" PRIx64 ": %s", index->cpu,
				 piece->damage_origin, piece->damage);
	recording_count(recording, index->cpu, piece->records, piece->first, piece->last);
	type_set_unite(&recording->found.present, &piece->batch.present);
	instance_overlap_add(&recording->found.overlap, index->writer, &piece->batch.present);
	if (piece->has_gaps)
		complete_gaps(pass, index, piece);
	*VECTOR_REACH(&pass->is_flagged, index->cpu) |= piece->follows_overrun;
	pass->held_still += piece->held_still;
	pass->stale += piece->stale;
	pass->parse_errors += piece->parse_errors;
	pass->bytes_done += piece->bytes;
	if (pass->request->progress)
		pass->request->progress(pass->bytes_done, pass->file->indexed_bytes);
}

static struct batch *next_of_lane(struct perfetto_pass *pass, const struct stream *stream)
{
	struct slot *slot;

	while (!pass->error && (slot = prefetch_next(pass->prefetch, stream - pass->streams.at))) {
		pass->error = TAKE(slot->piece.error);
		account(pass, stream->index, &slot->piece);
		if (slot->piece.batch.count)
			return &slot->piece.batch;
	}
	return NULL;
}

static struct batch *next_of_polls(struct perfetto_pass *pass, const struct stream *stream)
{
	const struct perfetto_file *file = pass->file;
	struct frequency_polls *polls = stream->polls;

	/* The lanes of bundles have each been advanced by now, so any record has been counted. */
	if (!polls->cursor.next)
		polls->are_records = stream == pass->streams.at || !stream[-1].polls
					     ? !file->recording->found.records
					     : stream[-1].polls->are_records;
	if (file->lacks_clock_lag && !polls->are_records) {
		notes_add(
			&file->recording->warnings,
			"the polled frequencies are left out: nothing relates their clock to that "
			"of the kernel's events");
		return NULL;
	}
	if (!pass->error)
		pass->error = frequency_polls_next(polls, file, pass->request);
	return polls->batch.count ? &polls->batch : NULL;
}

static struct batch *next_of_samples(struct perfetto_pass *pass, struct sample_stream *samples)
{
	pass->error = pass->error ?: sample_stream_next(samples, &pass->samples);
	return samples->batch.count && !pass->error ? &samples->batch : NULL;
}

static bool advance(void *context, void *advanced)
{
	struct stream *stream = advanced;
	struct batch *batch = stream->samples ? next_of_samples(context, stream->samples)
			      : stream->polls ? next_of_polls(context, stream)
					      : next_of_lane(context, stream);

	if (batch)
		stream->run = (struct pending_events){ batch->at, batch->at + batch->count };
	return batch;
}

/*
 * Polling and sampling go on after the last record, which ends the window. While a lane has records
 * left, the merge holds one of them, so `last` is never before an event that belongs to the window.
 */
static struct error *consume_within_window(void *context, const struct event *events, size_t count)
{
	const struct perfetto_pass *pass = context;

	while (count && events[count - 1].time > pass->file->recording->found.last)
		count--;
	return count ? pass->request->consume(pass->request->context, events, count) : NULL;
}

static void add_sample_streams(struct perfetto_pass *pass)
{
	VECTOR_EACH(sampler, &pass->file->samplers) {
		VECTOR_EACH(lane, &sampler->lanes) {
			struct sample_stream *samples = NEW(struct sample_stream);

			samples->sampler = sampler;
			samples->cursor.index = &lane->index;
			*VECTOR_PUSH(&pass->streams) = (struct stream){ .samples = samples };
		}
	}
}

static struct error *start(struct perfetto_pass *pass)
{
	const struct perfetto_file *file = pass->file;
	unsigned int threads = pass->request->threads;

	VECTOR_EACH(index, &file->lanes) {
		if (index->cpu == CPU_UNKNOWN)
			continue;
		*VECTOR_PUSH(&pass->streams) = (struct stream){ .index = index };
		lane_init(VECTOR_PUSH(&pass->lanes), file, index, &pass->descriptors);
	}
	add_sample_streams(pass);
	for (size_t i = pass->lanes.count; i < file->lanes.count; i++) {
		struct frequency_polls *polls = NEW(struct frequency_polls);

		polls->cursor.index = &file->lanes.at[i];
		*VECTOR_PUSH(&pass->streams) = (struct stream){ .polls = polls };
	}
	if (!pass->lanes.count)
		return NULL;
	for (unsigned int thread = 0; thread < threads; thread++)
		TRY(translator_create(file, pass->request, VECTOR_PUSH(&pass->translators)));
	pass->piece_events =
		MAX(MIN(EVENTS_BUDGET / pass->lanes.count, PIECE_EVENTS_MAX), PIECE_EVENTS_MIN);
	pass->prefetch = prefetch_create(&(struct prefetch_plan){
		.context = pass,
		.lanes = pass->lanes.count,
		.depth = threads > 1 ? MAX(PIECES_PER_THREAD * threads / pass->lanes.count, 2) : 1,
		.slot_size = sizeof(struct slot),
		.threads = threads,
		.is_serial = true,
		.claim = claim,
		.prepare = prepare,
		.release = release,
	});
	return NULL;
}

/* The kernel's counters give a number to the flagged losses, and tell of those with no flag. */
static void report_counted_losses(struct perfetto_pass *pass)
{
	struct recording *recording = pass->file->recording;

	for (size_t cpu = 0; cpu < pass->file->cpus.count; cpu++) {
		struct kernel_losses lost = pass->file->cpus.at[cpu].lost;
		bool is_flagged = *VECTOR_REACH(&pass->is_flagged, cpu);
		uint64_t unplaced = lost.unflagged + (is_flagged ? 0 : lost.overrun);

		if (is_flagged && lost.overrun < 1ULL << 48)
			VECTOR_REACH(&recording->found.cpus, cpu)->lost_events = lost.overrun;
		recording->found.has_unplaced_loss |= unplaced != 0;
		if (unplaced)
			notes_add(&recording->warnings,
				  "CPU %zu's statistics count %" PRIu64
				  " lost event%s, and no bundle "
				  "says when: sums and counts may be too low",
				  cpu, unplaced, plural(unplaced));
	}
}

static void report(struct perfetto_pass *pass)
{
	struct recording *recording = pass->file->recording;
	struct notes *warnings = &recording->warnings;

	report_counted_losses(pass);
	sample_pass_report(&pass->samples);
	VECTOR_EACH(translator, &pass->translators)
		translator_report(*translator, recording);
	if (pass->held_still)
		notes_add(warnings,
			  "a CPU's time ran backwards at %" PRIu64 " event%s, and was held still",
			  pass->held_still, plural(pass->held_still));
	if (pass->stale)
		notes_add(warnings,
			  "skipped %" PRIu64
			  " event%s from long before tracing started, as another "
			  "session leaves them",
			  pass->stale, plural(pass->stale));
	if (pass->parse_errors)
		notes_add(warnings,
			  "Perfetto could not read some of the kernel's pages, in %" PRIu64
			  " bundle%s; the rest of each is a gap",
			  pass->parse_errors, plural(pass->parse_errors));
}

struct error *perfetto_read(const struct perfetto_file *file, const struct request *request)
{
	SCOPED(pass) struct perfetto_pass pass = { file, request };
	struct request within_window = *request;

	all_descriptors_init(&pass.descriptors);
	map_init(&pass.writer_types, 2, sizeof(struct type_set));
	sample_pass_init(&pass.samples, file, request);
	TRY(start(&pass));
	within_window.context = &pass;
	within_window.consume = consume_within_window;
	TRY(merge_streams(&(struct merge_plan){ &pass, pass.streams.at, pass.streams.count,
						sizeof(struct stream), advance, &pass.error },
			  pass.streams.count > pass.lanes.count ? &within_window : request,
			  &file->recording->found));
	report(&pass);
	return NULL;
}
