/* Copies the kernel's records that `edges` has chosen into new pages. */
#include <inttypes.h>
#include <unistd.h>

#include "formats/export/dat_parts.h"
#include "formats/export/edges.h"
#include "formats/export/export.h"
#include "formats/input/ring/chunks.h"
#include "formats/input/ring/pages.h"
#include "util/prefetch.h"
#include "util/temporary.h"
#include "util/time_ranges.h"

#define PLAIN_CHUNK_SIZE (64 << 10)
/* A file of up to so many events is worth packing tightly, since it is for sending. */
#define SMALL_EVENTS_MAX 200000
#define TIGHT_LEVEL 12
#define FAST_LEVEL 1
/* All buffers together keep this much in memory, and the rest in temporary files. */
#define IN_MEMORY_MAX (4 << 20)
#define THREADS_MAX 4
#define NOT_LOOKED_AT INT64_MIN

struct copying {
	const struct export *export;
	struct ring *ring;
	struct edges edges;
	VECTOR(struct chosen_times {
		struct time_ranges ranges; /* Each includes its end. */
		int64_t first_gap_end; /* of one from the recording's start, or 0 */
		int64_t lost_for_good; /* just after the start of a gap that never ends, or 0 */
	})
	cpus;
	struct map early_types; /* from a CPU and a time before all is kept, to those chosen then */
	uint64_t events;
	struct dat_parts parts;
	struct packing {
		struct chunk_packer packer;
		struct chunk_loader loader;
	} threads[THREADS_MAX];
	VECTOR(struct dat_stream) streams; /* one for each of the ring's buffers */
	int *spools; /* of each, or -1 */
	size_t claimed;
};

static void copying_scope_end(struct copying *copying)
{
	edges_scope_end(&copying->edges);
	VECTOR_EACH(cpu, &copying->cpus)
		free(cpu->ranges.at);
	free(copying->cpus.at);
	map_deinit(&copying->early_types);
	dat_parts_scope_end(&copying->parts);
	for (size_t i = 0; i < THREADS_MAX; i++) {
		chunk_packer_scope_end(&copying->threads[i].packer);
		chunk_loader_deinit(&copying->threads[i].loader);
	}
	VECTOR_EACH(stream, &copying->streams) {
		if (copying->spools[stream - copying->streams.at] >= 0)
			close(copying->spools[stream - copying->streams.at]);
		packed_chunks_free(&stream->chunks);
		free((char *)stream->statistics);
	}
	free(copying->streams.at);
	free(copying->spools);
}

static void choose(void *owner, const struct event *event, int64_t since)
{
	struct copying *copying = owner;
	struct chosen_times *cpu = VECTOR_REACH(&copying->cpus, event->cpu);

	copying->events++;
	if (event->time < copying->edges.cutting.whole_from)
		type_set_add(map_insert(&copying->early_types, MAP_KEY(event->cpu, event->time)),
			     event->type);
	if (event->time < copying->edges.cutting.whole_from ||
	    event->time > copying->edges.whole_until)
		*VECTOR_PUSH(&cpu->ranges) = (struct time_range){ since, event->time };
	if (event->type != EVENT_GAP)
		return;
	/* A gap lies between two records, so it takes both. */
	if (event->gap.end == UNTIL_THE_END)
		cpu->lost_for_good = event->time + 1;
	else
		*VECTOR_PUSH(&cpu->ranges) = (struct time_range){ event->gap.end, event->gap.end };
	if (event->time == copying->export->recording->found.first)
		cpu->first_gap_end = event->gap.end;
}

static int by_start(const void *a, const void *b)
{
	return ORDER(((const struct time_range *)a)->start, ((const struct time_range *)b)->start);
}

static void merge_ranges(struct time_ranges *ranges, struct time_range whole)
{
	SCOPED(free) struct time_ranges all = *ranges;

	*VECTOR_PUSH(&all) = whole;
	VECTOR_SORT(&all, by_start);
	*ranges = (struct time_ranges){ 0 };
	VECTOR_EACH(range, &all)
		time_ranges_add(ranges, range->start, range->end);
}

/* One buffer on its way. */
struct cutter {
	struct copying *copying;
	const struct ring_buffer *buffer;
	const struct chosen_times *times;
	struct chunk_loader *loader;
	struct dat_stream *stream;
	int *spool;
	VECTOR(struct listed_chunk {
		struct chunk chunk;
		int64_t time; /* of its first page: -1 if it cannot be read, or NOT_LOOKED_AT */
	})
	chunks;
	struct pages pages;
	struct page_writer writer;
	struct packed_chunks packed; /* by that, and not yet in the stream */
	size_t in_memory;
	struct error *error;
	size_t next_range;
	bool is_at_start, has_just_kept, is_damaged;
	int64_t last;
};

static void cutter_scope_end(struct cutter *cutter)
{
	VECTOR_EACH(listed, &cutter->chunks)
		error_destroy(listed->chunk.damage);
	free(cutter->chunks.at);
	pages_deinit(&cutter->pages);
	packed_chunks_free(&cutter->packed);
}

static const char *name_of(const struct ring *ring, const struct raw_record *record)
{
	if (record->size < COMMON_SIZE)
		return "";
	return schema_event_name(ring->schema, load_u16(record->data, ring->layout.big_endian))
		       ?: "";
}

/* On a coarse clock, a record that was not chosen may have the time of one that was. */
static bool is_bystander(const struct cutter *cutter, const struct raw_record *record)
{
	const struct copying *copying = cutter->copying;
	const struct type_set *chosen =
		record->time < copying->edges.cutting.whole_from
			? map_find(&copying->early_types,
				   MAP_KEY(cutter->buffer->cpu, record->time))
			: NULL;

	if (!chosen || type_set_has(chosen, EVENT_GAP))
		return false;

	struct type_set types = tracepoints_named(&copying->export->recording->tracepoints, NULL,
						  name_of(copying->ring, record));

	return !type_set_is_empty(&types) && !type_sets_meet(&types, chosen);
}

static void visit(void *owner, const struct raw_record *found)
{
	struct cutter *cutter = owner;
	const struct time_ranges *ranges = &cutter->times->ranges;
	struct raw_record record = *found;

	/* Only the statistics may have told that the oldest records are lost. */
	record.loss.happened |= cutter->is_at_start && record.time == cutter->times->first_gap_end;
	cutter->is_at_start = false;
	cutter->last = record.time;
	while (cutter->next_range < ranges->count &&
	       ranges->at[cutter->next_range].end < record.time)
		cutter->next_range++;
	cutter->has_just_kept =
		(cutter->next_range < ranges->count &&
		 ranges->at[cutter->next_range].start <= record.time) ||
		(cutter->has_just_kept &&
		 text_equal(name_of(cutter->copying->ring, &record), "kernel_stack"));
	if (!cutter->has_just_kept || is_bystander(cutter, &record))
		return;
	dat_parts_note(&cutter->copying->parts, &record);
	page_writer_add(&cutter->writer, &record);
}

static bool load(struct cutter *cutter, const struct chunk *chunk)
{
	SCOPED(error)
	struct error *error =
		chunk->damage ? NULL : chunk_load(cutter->loader, cutter->buffer, chunk);

	cutter->is_damaged |= chunk->damage || error;
	return !chunk->damage && !error;
}

static int64_t time_of(struct cutter *cutter, size_t index)
{
	struct listed_chunk *listed = &cutter->chunks.at[index];

	if (listed->time == NOT_LOOKED_AT)
		listed->time = listed->chunk.plain_size >= 8 && load(cutter, &listed->chunk)
				       ? page_time(cutter->copying->ring, cutter->loader->plain.at)
				       : -1;
	return listed->time > 0 ? listed->time : INT64_MAX;
}

/* The file has no index, so this bisects for the last chunk from FIRST on that begins before TIME.
 */
static size_t chunk_for(struct cutter *cutter, size_t first, int64_t time)
{
	size_t step = 1;

	for (; first + step < cutter->chunks.count && time_of(cutter, first + step) < time;
	     step *= 2)
		first += step;
	while ((step /= 2)) {
		if (first + step < cutter->chunks.count && time_of(cutter, first + step) < time)
			first += step;
	}
	return first;
}

/* Where there can be no temporary file, as on a read-only system, all stays in memory. */
static void store_packed(struct cutter *cutter)
{
	VECTOR_EACH(chunk, &cutter->packed) {
		if (*cutter->spool < 0 &&
		    cutter->in_memory > IN_MEMORY_MAX / cutter->copying->streams.count)
			*cutter->spool = temporary_open();
		if (*cutter->spool < 0) {
			cutter->in_memory += (*chunk)->size;
			*VECTOR_PUSH(&cutter->stream->chunks) = TAKE(*chunk);
		} else if (!cutter->error &&
			   !dat_stream_spool(cutter->stream, cutter->spool, *chunk)) {
			cutter->error = error_errno("cannot write a temporary file in '%s'",
						    temporary_folder());
		}
	}
	packed_chunks_free(&cutter->packed);
}

static void cut_buffer(struct cutter *cutter)
{
	const struct time_ranges *ranges = &cutter->times->ranges;
	struct chunk_cursor cursor = { 0 };

	for (struct chunk chunk; chunk_next(cutter->buffer, &cursor, PLAIN_CHUNK_SIZE, &chunk);)
		*VECTOR_PUSH(&cutter->chunks) = (struct listed_chunk){ chunk, NOT_LOOKED_AT };
	for (size_t next = 0; next < cutter->chunks.count && cutter->next_range < ranges->count;
	     next++) {
		int64_t wanted = ranges->at[cutter->next_range].start;
		size_t found = wanted > cutter->last && !cutter->has_just_kept
				       ? chunk_for(cutter, next, wanted)
				       : next;
		const struct chunk *chunk = &cutter->chunks.at[found].chunk;

		if (found > next)
			pages_reset(&cutter->pages);
		cutter->is_at_start = !found;
		next = found;
		if (load(cutter, chunk))
			pages_visit(&cutter->pages, cutter->copying->ring,
				    cutter->buffer->page_size, cutter->loader->plain.at,
				    chunk->plain_size, visit, cutter);
		else
			loss_add(&cutter->pages.after, (struct loss){ true });
		store_packed(cutter);
	}
	page_writer_finish(&cutter->writer);
	store_packed(cutter);
}

struct copied_buffer {
	size_t index;
	struct error *error;
};

static bool claim_buffer(void *context, size_t lane UNUSED, void *slot)
{
	struct copying *copying = context;

	((struct copied_buffer *)slot)->index = copying->claimed;
	return copying->claimed++ < copying->streams.count;
}

static void copy_buffer(void *context, unsigned int thread, void *slot)
{
	struct copying *copying = context;
	struct copied_buffer *copied = slot;
	const struct ring_buffer *buffer = &copying->ring->buffers.at[copied->index];
	struct dat_stream *stream = &copying->streams.at[copied->index];
	const struct chosen_times *times = &copying->cpus.at[buffer->cpu];
	struct packing *packing = &copying->threads[thread];
	SCOPED(cutter)
	struct cutter cutter = { copying,
				 buffer,
				 times,
				 &packing->loader,
				 stream,
				 &copying->spools[copied->index],
				 .writer = { &packing->packer, copying->ring->layout,
					     &cutter.packed },
				 .last = -1 };

	cutter.writer.layout.page_size = buffer->page_size;
	cut_buffer(&cutter);

	/* No page can tell of a loss after the last record, or at an unknown time. */
	bool ends_lost = times->lost_for_good &&
			 (times->lost_for_good - 1 == cutter.last ||
			  (cutter.last < 0 && (buffer->stats.dropped || buffer->stats.entries ||
					       buffer->cut || cutter.is_damaged)));

	stream->cpu = buffer->cpu;
	stream->statistics =
		xasprintf("entries: 0\noverrun: 0\ncommit overrun: %d\ndropped events: %" PRIu64
			  "\nread events: %" PRIu64 "\n",
			  !copied->index && copying->export->recording->found.has_unplaced_loss,
			  ends_lost ? MAX(buffer->stats.dropped, 1) : 0, cutter.writer.records);
	copied->error = cutter.error;
}

static void release_buffer(void *slot)
{
	error_destroy(((struct copied_buffer *)slot)->error);
}

static struct error *copy_buffers(struct copying *copying)
{
	size_t count = copying->ring->buffers.count;

	copying->spools = xcalloc(count + 1, sizeof(int));
	for (size_t i = 0; i < count; i++) {
		VECTOR_REACH(&copying->streams, i);
		copying->spools[i] = -1;
	}
	for (size_t i = 0; i < THREADS_MAX; i++)
		copying->threads[i].packer =
			(struct chunk_packer){ copying->ring->layout.big_endian,
					       copying->events > SMALL_EVENTS_MAX ? FAST_LEVEL
										  : TIGHT_LEVEL };

	SCOPED(prefetch)
	struct prefetch *prefetch = prefetch_create(&(struct prefetch_plan){
		.context = copying,
		.lanes = 1,
		.depth = count + 1,
		.slot_size = sizeof(struct copied_buffer),
		.threads = MIN(copying->export->threads, THREADS_MAX),
		.claim = claim_buffer,
		.prepare = copy_buffer,
		.release = release_buffer,
	});

	for (struct copied_buffer *copied; (copied = prefetch_next(prefetch, 0));)
		TRY(TAKE(copied->error));
	return NULL;
}

static int by_instance(const void *left, const void *right)
{
	const struct ring_buffer *a = left, *b = right;

	return strcmp(a->instance_name ?: "", b->instance_name ?: "") ?: ORDER(a->cpu, b->cpu);
}

struct error *export_check_records(const struct export *export)
{
	const struct ring *ring = reader_ring(export->reader);
	bool is_of_earlier_boot = false;

	if (!ring)
		return error_new(
			"it is %s, and only a trace.dat or a copy of tracefs has the kernel's own "
			"records; --format perfetto takes any input",
			export->recording->format);
	VECTOR_EACH(buffer, &ring->buffers)
		is_of_earlier_boot |= buffer->boot.is_earlier && buffer_has_data(buffer);
	if (ring->retime || is_of_earlier_boot)
		return error_new(
			"its records are those of %s, which would lose their %s; use --format perfetto",
			ring->retime ? "a guest" : "an earlier boot",
			ring->retime ? "times" : "symbols");
	return NULL;
}

struct error *export_dat(const struct export *export, struct output *output)
{
	SCOPED(copying) struct copying copying = { export, reader_ring(export->reader) };
	struct ring *ring = copying.ring;
	SCOPED(free) VECTOR(struct dat_instance_data) instances = { 0 };
	SCOPED(dat_file) struct dat_file file = { 0 };
	struct dat_contents contents;

	map_init(&copying.early_types, 2, sizeof(struct type_set));
	copying.edges = (struct edges){
		.keeps_threads = true, .needs_only_edges = true, .keep = choose, .owner = &copying
	};
	TRY(export_read(export, &copying.edges, type_set_of(EVENT_GAP)));
	if (!export->cutting.end)
		copying.events = export->recording->found.records;
	dat_parts_init(&copying.parts, ring);
	VECTOR_SORT(&ring->buffers, by_instance);
	VECTOR_EACH(buffer, &ring->buffers)
		VECTOR_REACH(&copying.cpus, buffer->cpu);
	VECTOR_EACH(cpu, &copying.cpus)
		merge_ranges(&cpu->ranges, (struct time_range){ copying.edges.cutting.whole_from,
								copying.edges.whole_until });
	TRY(copy_buffers(&copying));
	*VECTOR_PUSH(&instances) =
		(struct dat_instance_data){ "", ring->layout.page_size, copying.streams.at };
	VECTOR_EACH(buffer, &ring->buffers) {
		if (!text_equal(buffer->instance_name ?: "",
				instances.at[instances.count - 1].name))
			*VECTOR_PUSH(&instances) = (struct dat_instance_data){
				buffer->instance_name,
				.streams = copying.streams.at + (buffer - ring->buffers.at)
			};
		instances.at[instances.count - 1].page_size = buffer->page_size;
		instances.at[instances.count - 1].stream_count++;
	}
	dat_parts_finish(&copying.parts, &export->cutting, &contents);
	contents.instances = instances.at;
	contents.instance_count = instances.count;
	dat_file_lay_out(&file, &contents, &copying.threads->packer);
	return dat_file_write(&file, output);
}
