/* Merges the buffers' events by time; ties go by CPU number. */
#include "formats/input/ring/stream.h"

#include <inttypes.h>

static bool advance(void *pass, void *stream)
{
	return stream_advance(stream, pass);
}

static struct error *read_streams(struct ring_pass *pass)
{
	size_t count = pass->ring->buffers.count;
	SCOPED(free) struct stream *streams = xcalloc(count, sizeof(*streams));
	struct merge_plan plan = { pass, streams, count, sizeof(*streams), advance, &pass->error };

	streams_begin(streams, count, pass);
	return merge_streams(&plan, pass->request, &pass->ring->recording->found);
}

static int by_cpu(const void *left, const void *right)
{
	const struct ring_buffer *a = left, *b = right;

	return ORDER(a->cpu, b->cpu) ?: ORDER(a->instance, b->instance) ?: ORDER(a->offset, b->offset);
}

struct error *ring_read(struct ring *ring, const struct request *request)
{
	struct ring_pass pass = { ring, request };

	TRY(ring_check_buffers(ring));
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
