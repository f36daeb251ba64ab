/* Merges the buffers' events by time; ties go by CPU number. */
#include "formats/input/ring/stream.h"

#include <inttypes.h>

#include "util/cache.h"
#include "util/heap.h"

struct head {
	int64_t time;
	struct stream *stream; /* streams lie in the order of their CPUs */
};

static inline bool earlier(struct head a, struct head b)
{
	return (a.time < b.time) | ((a.time == b.time) & (a.stream < b.stream));
}

DEFINE_HEAP(heads, struct head, earlier)

/* HEAP has room for two more past COUNT. They hold the latest time, so a rival always exists. */
static struct error *merge(struct ring_pass *pass, struct head *heap, size_t count)
{
	const struct request *request = pass->request;

	heads_build(heap, count);
	while (count && !pass->error) {
		struct stream *stream = heap[0].stream;
		struct head rival = heap[1 + earlier(heap[2], heap[1])];
		int64_t until = rival.time - (stream > rival.stream);
		struct event *first = stream->at, *next = first + 1;

		/* All of this stream's events that come before any other's go in one call. */
		while (next < stream->end && next->time <= until)
			next++;
		stream->at = next;
		fetch_to_read(next, 8 * sizeof(*next));
		fetch_to_read(next, 9 * sizeof(*next));
		TRY(request->consume(request->context, first, next - first));
		if (next < stream->end || stream_advance(stream, pass)) {
			heads_replace_top(heap, count, (struct head){ stream->at->time, stream });
		} else {
			heads_pop(heap, count--);
			heap[count].time = INT64_MAX;
		}
	}
	return TAKE(pass->error);
}

static struct error *read_streams(struct ring_pass *pass)
{
	size_t total = pass->ring->buffers.count, count = 0;
	const struct findings *found = &pass->ring->recording->found;
	SCOPED(free) struct stream *streams = xcalloc(total, sizeof(*streams));
	SCOPED(free) struct head *heap = xcalloc(total + 2, sizeof(*heap));

	streams_begin(streams, total, pass);
	for (size_t i = 0; i < total; i++) {
		if (stream_advance(&streams[i], pass))
			heap[count++].stream = &streams[i];
	}
	for (size_t i = 0; i < count; i++) {
		struct event *event = heap[i].stream->at;

		if (event->time == START_UNKNOWN)
			event->time = found->first;
		heap[i].time = event->time;
	}
	heap[count] = heap[count + 1] = (struct head){ INT64_MAX, streams };
	return merge(pass, heap, found->records ? count : 0);
}

static int by_cpu(const void *left, const void *right)
{
	const struct ring_buffer *a = left, *b = right;

	return ORDER(a->cpu, b->cpu) ?: ORDER(a->instance, b->instance) ?: ORDER(a->offset, b->offset);
}

static struct error *check_buffers(struct ring *ring)
{
	if (ring->buffers.count > BUFFERS_MAX)
		return error_new("its %zu buffers pass the limit of %d", ring->buffers.count,
				 BUFFERS_MAX);
	VECTOR_EACH(buffer, &ring->buffers) {
		if (buffer->cpu >= CPUS_MAX)
			return error_new("CPU %u is past the limit of %d CPUs", buffer->cpu,
					 CPUS_MAX);
		if (buffer->page_size < 128 || buffer->page_size > PAGE_MAX_SIZE)
			return error_new("pages of %zu bytes are outside the limits of 128 and %d",
					 buffer->page_size, PAGE_MAX_SIZE);
		buffer->big_endian = ring->layout.big_endian;
	}
	return NULL;
}

struct error *ring_read(struct ring *ring, const struct request *request)
{
	struct ring_pass pass = { ring, request };

	TRY(check_buffers(ring));
	if (!ring->buffers.count)
		return NULL;
	VECTOR_SORT(&ring->buffers, by_cpu);
	VECTOR_EACH(buffer, &ring->buffers)
		pass.bytes_total += buffer->size;
	TRY(decode_ahead_create(ring, ring->buffers.at, ring->buffers.count, request,
				&pass.pieces));
	map_init(&pass.instance_events, 1, sizeof(struct type_set));

	struct error *error = read_streams(&pass);

	map_deinit(&pass.instance_events);
	decode_ahead_destroy(pass.pieces);
	error_destroy(pass.error);
	if (pass.held_still && !error)
		notes_add(&ring->recording->warnings,
			  "a CPU's time ran backwards in %" PRIu64 " place%s, and was held still",
			  pass.held_still, plural(pass.held_still));
	return error;
}

void ring_deinit(struct ring *ring)
{
	if (ring->schema)
		schema_destroy(ring->schema);
	free(ring->buffers.at);
}
