/* Sorts bundles and polled frequencies into their lanes, and keeps each writer's symbols. */
#include "formats/input/perfetto/packet.h"

#include <inttypes.h>

#include "util/number.h"

/* Of the bits in previous_packet_dropped, the one for a ring buffer that wrapped. */
#define DATA_LOSS_OVERWRITE 64
#define INTERNED_KERNEL_SYMBOLS 26

void scan_init(struct scan *scan, struct perfetto_file *file)
{
	*scan = (struct scan){ file };
	map_init(&scan->writers, 1, sizeof(size_t));
	map_init(&scan->lanes, 2, sizeof(size_t));
	map_init(&scan->samplers, 1, sizeof(size_t));
	VECTOR_REACH(&file->symbol_tables, 0);
}

void scan_scope_end(struct scan *scan)
{
	map_deinit(&scan->writers);
	map_deinit(&scan->lanes);
	map_deinit(&scan->samplers);
	free(scan->raw_clock_lags.at);
}

static int by_index(const void *left, const void *right)
{
	const struct interned_symbol *a = left, *b = right;

	return ORDER(a->index, b->index) ?: strcmp(a->name, b->name);
}

static struct error *close_symbol_table(struct perfetto_file *file, struct writer *writer)
{
	struct symbol_table *table = &file->symbol_tables.at[writer->symbol_table];
	size_t count = writer->symbols.count;

	VECTOR_SORT(&writer->symbols, by_index);
	writer->symbol_table = writer->symbols.count = 0;
	if (!count)
		return NULL;
	table->count = count;
	return store_add(&file->store, writer->symbols.at, count * sizeof(*writer->symbols.at),
			 &table->offset);
}

static void add_symbols(struct perfetto_file *file, struct writer *writer, struct wire interned)
{
	WIRE_EACH(field, interned) {
		if (field.tag != BYTES_TAG(INTERNED_KERNEL_SYMBOLS))
			continue;

		struct wire text = wire_bytes(field.bytes, 2);
		const char *name = names_intern(file->recording->names, (const char *)text.at,
						wire_size(text));

		if (!name)
			continue;
		if (!writer->symbol_table) {
			writer->symbol_table = file->symbol_tables.count;
			VECTOR_REACH(&file->symbol_tables, writer->symbol_table);
		}
		*VECTOR_PUSH(&writer->symbols) =
			(struct interned_symbol){ wire_number(field.bytes, 1), name };
	}
}

/* Takes in what PACKET says of its writer, and gives that writer's place. */
static struct error *follow_writer(struct scan *scan, struct view *view,
				   const struct packet *packet, size_t *ret)
{
	struct perfetto_file *file = scan->file;
	bool is_known;
	size_t *place = map_claim(&scan->writers, MAP_KEY(packet->writer), &is_known);

	if (!is_known)
		*place = file->writers.count;
	if (*place == LANES_MAX)
		return scan_too_many_lanes();
	*ret = *place;

	struct writer *writer = VECTOR_REACH(&file->writers, *place);

	/* The service also sets the flag on a writer's first packet, where nothing is lost. */
	if (!is_known)
		writer->is_wrapped = packet->dropped & DATA_LOSS_OVERWRITE;
	else if (packet->dropped)
		writer->losses++;
	if (packet->clears_state || packet->dropped)
		TRY(close_symbol_table(file, writer));
	add_symbols(file, writer, view_bytes(view, packet->interned_data));
	return NULL;
}

static struct error *add_entry(struct scan *scan, struct view *view, const struct packet *packet,
			       size_t writer, unsigned int cpu, struct entry entry)
{
	struct perfetto_file *file = scan->file;
	bool is_known;
	size_t *place = map_claim(&scan->lanes, MAP_KEY(writer, cpu), &is_known);

	if (!is_known) {
		*place = file->lanes.count;
		TRY(scan_add_lane(scan, (struct lane_index){ writer, cpu }));
	}

	struct lane_index *index = &file->lanes.at[*place];

	entry.offset = packet->data.start;
	entry.origin = packet->origin;
	entry.size = packet->data.end - packet->data.start;
	entry.is_cut = packet->is_cut;
	entry.is_stored = !view->source;
	entry.follows_loss = index_take_loss(file, index);
	file->indexed_bytes += entry.size;
	if (entry.is_stored)
		TRY(store_add(&file->store, view_bytes(view, packet->data).at, entry.size,
			      &entry.offset));
	return scan_add_entry(scan, index, entry);
}

/* False if it is not valid. Where it is left out, protobuf takes it to be 0. */
static bool find_cpu(struct view *view, const struct packet *packet, unsigned int *ret)
{
	struct extent bundle = packet->data;
	struct view_field field;

	*ret = packet->cpu;
	if (packet->has_cpu)
		return packet->cpu < CPUS_MAX;
	while (view_next(view, &bundle, &field)) {
		if (field.tag == NUMBER_TAG(1)) {
			*ret = field.value;
			return field.value < CPUS_MAX;
		}
		if (view_field_is_cut(&field))
			return false;
	}
	return bundle.start == bundle.end;
}

static struct error *add_bundle(struct scan *scan, struct view *view, struct packet packet)
{
	struct perfetto_file *file = scan->file;
	unsigned int cpu;
	size_t place = 0;

	/* A packet names its writer at its end. After a cut, only a sole writer is sure. */
	if (packet.is_cut && !packet.has_writer) {
		size_t candidates = 0;

		MAP_EACH(size_t, known, &scan->writers) {
			if (file->writers.at[*known].has_bundles && !candidates++)
				packet.writer = *map_key(&scan->writers, known);
		}
		if (candidates > 1)
			return NULL;
	}
	TRY(follow_writer(scan, view, &packet, &place));
	if (packet.data.start == packet.data.end)
		return NULL;
	if (!find_cpu(view, &packet, &cpu))
		return packet.is_cut
			       ? NULL
			       : scan_loss(scan, packet.origin, "a bundle names no valid CPU");

	struct writer *writer = &file->writers.at[place];

	/* A writer keeps to one clock, so its first bundle tells whether the others matter. */
	if (!writer->has_bundles || writer->has_own_clock) {
		describe_clock_from_bundle(scan, view_bytes(view, packet.data));
		writer->has_own_clock = scan->ftrace_clock;
	}
	writer->has_bundles = scan->has_bundles = true;
	scan->ends_flushed = scan->ends_with_trace_statistics = false;
	return add_entry(scan, view, &packet, place, cpu,
			 (struct entry){ .symbol_table = writer->symbol_table });
}

static struct error *add_frequencies(struct scan *scan, struct view *view,
				     const struct packet *packet)
{
	struct wire stats = view_bytes(view, packet->data);
	size_t place = 0;

	if (packet->timestamp > TIME_MAX || !(wire_find(stats, NUMBER_TAG(SYS_STATS_CPUFREQ)).tag ||
					      wire_find(stats, BYTES_TAG(SYS_STATS_CPUFREQ)).tag))
		return NULL;
	TRY(follow_writer(scan, view, packet, &place));
	return add_entry(scan, view, packet, place, CPU_UNKNOWN,
			 (struct entry){ .boot_time = (int64_t)packet->timestamp });
}

/* Takes note of a packet that is not of the machine which is read. */
static bool skips_for_its_machine(struct scan *scan, const struct packet *packet)
{
	/* A packet names its machine at its end, which a cut takes. */
	if (packet->is_cut && !packet->machine && scan->guest)
		return true;
	/* The host's buffers hold the packets of all machines, and only it tells of them. */
	if (packet->machine == scan->file->machine ||
	    (!packet->machine &&
	     (packet->kind == PACKET_TRACE_CONFIG || packet->kind == PACKET_TRACE_STATS)))
		return false;
	if (packet->machine && packet->kind == PACKET_FTRACE_EVENTS) {
		scan->has_several_guests |= scan->guest && scan->guest != packet->machine;
		scan->guest = scan->guest ?: packet->machine;
	}
	scan->from_other_machines += packet->machine != 0;
	return true;
}

static void note_flush(struct scan *scan)
{
	scan->ends_flushed = true;
	scan->was_flushed |= scan->has_bundles;
}

static void follow_statistics(struct scan *scan, struct writer *writer, struct wire statistics)
{
	scan->has_ftrace_statistics = true;
	writer->awaits_statistics = are_opening_statistics(statistics);
	if (!writer->awaits_statistics)
		note_flush(scan);
}

struct error *scan_packet(struct scan *scan, struct view *view, const struct packet *packet)
{
	size_t place = 0;

	if (skips_for_its_machine(scan, packet))
		return NULL;
	if (packet->kind == PACKET_FTRACE_EVENTS)
		return add_bundle(scan, view, *packet);
	if (packet->is_cut)
		return NULL;
	TRY(scan_samples(scan, view, packet));
	if (packet->kind == PACKET_SYS_STATS)
		return add_frequencies(scan, view, packet);
	if (packet->kind == PACKET_FTRACE_STATS ||
	    map_find(&scan->writers, MAP_KEY(packet->writer)))
		TRY(follow_writer(scan, view, packet, &place));
	if (packet->kind == PACKET_FTRACE_STATS)
		follow_statistics(scan, &scan->file->writers.at[place],
				  view_bytes(view, packet->data));
	if (packet->kind == PACKET_TRACE_STATS) {
		note_flush(scan);
		scan->ends_with_trace_statistics = true;
	}
	switch (packet->kind) {
	case PACKET_PROCESS_TREE:
	case PACKET_CLOCK_SNAPSHOT:
	case PACKET_TRACE_CONFIG:
	case PACKET_FTRACE_STATS:
	case PACKET_TRACE_STATS:
	case PACKET_SYSTEM_INFO:
	case PACKET_SERVICE_EVENT:
		describe_from_packet(scan, packet, view_bytes(view, packet->data));
		return NULL;
	default:
		describe_skipped_packet(scan, packet);
		return NULL;
	}
}

static struct error *close_symbol_tables(struct perfetto_file *file)
{
	VECTOR_EACH(writer, &file->writers) {
		if (writer->symbol_table)
			TRY(close_symbol_table(file, writer));
	}
	return NULL;
}

struct error *scan_loss(struct scan *scan, uint64_t origin, const char *cause)
{
	recording_damage(scan->file->recording, "at offset %#" PRIx64 ": %s", origin, cause);
	scan->file->losses++;
	/* The lost packets may have started the indexes again. */
	return close_symbol_tables(scan->file);
}

static int by_cpu(const void *left, const void *right)
{
	const struct lane_index *a = left, *b = right;

	/* Of records with equal times a switch comes last, and the first layer has the switches. */
	return ORDER(a->cpu, b->cpu) ?: ORDER(a->writer, b->writer) ?: ORDER(b->layer, a->layer);
}

/*
 * A cut between two packets leaves a sound file, in which some CPUs lack their last bundles. It
 * shows only in that the statistics of the last flush are missing.
 */
static void check_ending(struct scan *scan)
{
	struct perfetto_file *file = scan->file;
	bool awaits = false;

	VECTOR_EACH(writer, &file->writers)
		awaits |= writer->awaits_statistics;
	if (!scan->has_bundles || !(scan->ftrace_buffers || scan->has_ftrace_statistics) ||
	    (scan->ends_flushed && !awaits))
		return;
	file->losses++;
	if (file->recording->damaged || scan->ends_with_trace_statistics)
		return;
	/* Old versions write a few more bundles after their last statistics. */
	if (scan->was_flushed && !awaits)
		notes_add(
			&file->recording->warnings,
			"no statistics follow the last kernel events, so the file may be cut; each "
			"CPU is unknown from its last record on");
	else
		recording_damage(file->recording, "the file ends before its closing statistics");
}

struct error *scan_finish(struct scan *scan)
{
	struct perfetto_file *file = scan->file;
	uint64_t buffers = scan->ftrace_buffers ?: UINT64_MAX;

	TRY(close_symbol_tables(file));
	/* Android's redactor keeps the settings for ftrace, and takes out its statistics. */
	file->is_redacted = scan->ftrace_buffers && !scan->has_ftrace_statistics;
	check_ending(scan);
	TRY(scan_survey(scan));
	VECTOR_SORT(&file->lanes, by_cpu);
	file->is_wrapped = scan->wrapped_buffers & buffers;
	/* A buffer that discards takes nothing more once it is full. */
	file->losses += (scan->full_buffers & buffers) != 0;
	scan_warn_of_samples(scan);
	return describe_recording(scan);
}
