#include "formats/input/text/gap_scan.h"

#include "formats/input/text/blocks.h"
#include "util/number.h"

/* One CPU's part of one instance. */
struct buffer {
	uint64_t line_end; /* of its last record; 0 if it has had none */
	int64_t time; /* of that record */
	uint64_t holes; /* in the text before that record */
	uint64_t lost_events;
	uint32_t instance; /* counted from 1 */
	bool has_lost; /* since that record */
};

struct gap_scan {
	struct text_pass *pass;
	struct recording *recording;
	struct map buffers; /* by instance's name and CPU */
	struct map instances; /* by name, to its number */
	VECTOR(struct type_set) holdings; /* by that number */
	uint64_t holes, holes_before_record, holes_with_last_dump;
	struct sighting previous;
};

static struct buffer *find_buffer(struct gap_scan *gap_scan, const char *instance, uint16_t cpu)
{
	struct buffer *buffer = map_insert(&gap_scan->buffers, MAP_KEY((uintptr_t)instance, cpu));

	if (!buffer->instance) {
		uint32_t *number = map_insert(&gap_scan->instances, MAP_KEY((uintptr_t)instance));

		buffer->instance = *number = *number ?: gap_scan->instances.count;
		VECTOR_REACH(&gap_scan->holdings, buffer->instance);
		/* Once any buffer has wrapped, nothing shows that another one has not. */
		buffer->has_lost = gap_scan->pass->sniffed->has_wrapped;
	}
	return buffer;
}

static void add_gap(struct gap_scan *gap_scan, struct buffer *buffer, uint16_t cpu, int64_t end)
{
	const char *name = (const char *)(uintptr_t)map_key(&gap_scan->buffers, buffer)[0];

	*VECTOR_PUSH(&gap_scan->pass->gaps) =
		(struct text_gap){ buffer->line_end, end, .instance_name = name,
				   .instance = buffer->instance, .cpu = cpu };
	recording_count_gap(gap_scan->recording, cpu, buffer->lost_events);
	buffer->has_lost = false;
	buffer->lost_events = 0;
}

static struct error *see_record(struct gap_scan *gap_scan, const struct sighting *record)
{
	const struct sighting *previous = &gap_scan->previous;
	/* trace-cmd names the instance once, before the mark, and not again before its record. */
	bool follows_mark = previous->what == SIGHTED_LOSS && previous->cpu == record->cpu;
	struct buffer *buffer = find_buffer(
		gap_scan, !record->instance && follows_mark ? previous->instance : record->instance,
		record->cpu);

	/* Reading `trace` leaves its records there, so that the next dump holds them again. */
	if (buffer->holes < gap_scan->holes_with_last_dump && record->time < buffer->time)
		return error_new(
			"it holds dumps that overlap: one starts before %s, where the last "
			"ended on CPU %u; split the file at its '# tracer:' lines",
			seconds_text(buffer->time).at, record->cpu);
	if (buffer->has_lost || buffer->holes < gap_scan->holes)
		add_gap(gap_scan, buffer, record->cpu, record->time);
	buffer->time = record->time;
	buffer->line_end = record->line_end;
	buffer->holes = gap_scan->holes_before_record = gap_scan->holes;
	type_set_unite(&gap_scan->holdings.at[buffer->instance], &record->types);
	return NULL;
}

static struct error *see(struct gap_scan *gap_scan, const struct sighting *sighting)
{
	if (sighting->what == SIGHTED_RECORD) {
		TRY(see_record(gap_scan, sighting));
	} else if (sighting->what == SIGHTED_LOSS) {
		struct buffer *buffer = find_buffer(gap_scan, sighting->instance, sighting->cpu);

		buffer->has_lost = true;
		buffer->lost_events += MIN(sighting->lost_events, UINT64_MAX - buffer->lost_events);
	} else {
		gap_scan->holes++;
		if (sighting->what == SIGHTED_DUMP)
			gap_scan->holes_with_last_dump = gap_scan->holes;
	}
	gap_scan->previous = *sighting;
	if (gap_scan->pass->gaps.count > TEXT_GAPS_MAX)
		return error_new("it has lost events in more places than the limit of %d",
				 TEXT_GAPS_MAX);
	if (gap_scan->buffers.count > TEXT_BUFFERS_MAX)
		return error_new("its instances and CPUs make more buffers than the limit of %d",
				 TEXT_BUFFERS_MAX);
	return NULL;
}

static int compare_gaps(const void *left, const void *right)
{
	const struct text_gap *a = left, *b = right;

	return ORDER(a->after, b->after) ?: ORDER(a->cpu, b->cpu) ?: ORDER(a->instance, b->instance);
}

static void finish(struct gap_scan *gap_scan)
{
	MAP_EACH(struct buffer, buffer, &gap_scan->buffers) {
		if (buffer->has_lost || buffer->holes < gap_scan->holes_before_record)
			add_gap(gap_scan, buffer, map_key(&gap_scan->buffers, buffer)[1],
				UNTIL_THE_END);
	}
	VECTOR_SORT(&gap_scan->pass->gaps, compare_gaps);
	VECTOR_EACH(gap, &gap_scan->pass->gaps) {
		struct type_set held = gap_scan->holdings.at[gap->instance];

		gap->concerns = gap_scan->instances.count > 1 && !type_set_is_empty(&held)
					? held
					: ALL_TYPES;
	}
}

static struct error *see_all(struct gap_scan *gap_scan)
{
	struct request request = request_for_nothing(gap_scan->pass->request);
	struct text_pass pass = *gap_scan->pass;

	pass.request = &request;
	pass.is_gap_scan = true;

	SCOPED(blocks) struct blocks *blocks = blocks_create(&pass);

	for (struct text_piece *piece;;) {
		TRY(blocks_next(blocks, &piece));
		if (!piece)
			break;
		VECTOR_EACH(sighting, &piece->sightings)
			TRY(see(gap_scan, sighting));
	}
	finish(gap_scan);
	return NULL;
}

struct error *gap_scan_run(struct text_pass *pass, struct recording *recording)
{
	struct gap_scan gap_scan = { pass, recording };

	map_init(&gap_scan.buffers, 2, sizeof(struct buffer));
	map_init(&gap_scan.instances, 1, sizeof(uint32_t));

	struct error *error = see_all(&gap_scan);

	map_deinit(&gap_scan.buffers);
	map_deinit(&gap_scan.instances);
	free(gap_scan.holdings.at);
	return error;
}
