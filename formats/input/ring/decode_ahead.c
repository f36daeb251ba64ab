#include "formats/input/ring/decode_ahead.h"

#include "util/prefetch.h"

/*
 * Each thread may decode this many pieces ahead, over all buffers. With trace-cmd's chunks that is
 * about 1 MiB.
 */
#define PIECES_PER_THREAD 16
#define PLAIN_PIECE_SIZE (64 << 10)
/* With hundreds of CPUs, plain pieces shrink so that all of them together stay near this. */
#define PLAIN_BUDGET (4 << 20)

struct tools {
	struct decoder *decoder;
	struct chunk_loader loader;
};

struct decode_ahead {
	const struct ring *ring;
	const struct ring_buffer *buffers;
	struct chunk_cursor *cursors;
	bool *has_ended; /* by buffer: all its pieces have been taken */
	size_t count;
	size_t plain_size;
	VECTOR(struct tools) tools; /* by thread */
	struct prefetch *prefetch;
};

static bool claim(void *context, size_t lane, void *slot)
{
	struct decode_ahead *pieces = context;
	struct decoded_chunk *piece = slot;

	error_destroy(TAKE(piece->chunk.damage));
	piece->buffer = &pieces->buffers[lane];
	return chunk_next(piece->buffer, &pieces->cursors[lane], pieces->plain_size, &piece->chunk);
}

static void prepare(void *context, unsigned int thread, void *slot)
{
	struct decode_ahead *pieces = context;
	struct tools *tools = &pieces->tools.at[thread];
	struct decoded_chunk *piece = slot;

	pages_reset(&piece->pages);
	if (!piece->chunk.damage)
		piece->chunk.damage = chunk_load(&tools->loader, piece->buffer, &piece->chunk);
	if (piece->chunk.damage)
		piece->pages.after.happened = true;
	else
		pages_decode(&piece->pages, pieces->ring, piece->buffer, tools->decoder,
			     tools->loader.plain.at, piece->chunk.plain_size,
			     piece->chunk.offset * BUFFERS_MAX + (piece->buffer - pieces->buffers));
	if (pieces->ring->retime && piece->pages.records)
		pieces->ring->retime(pieces->ring->retime_context, piece->buffer->cpu,
				     &piece->pages);
}

static void release(void *slot)
{
	struct decoded_chunk *piece = slot;

	error_destroy(piece->chunk.damage);
	pages_deinit(&piece->pages);
}

struct error *decode_ahead_create(const struct ring *ring, const struct ring_buffer *buffers,
				  size_t count, const struct request *request,
				  struct decode_ahead **ret)
{
	SCOPED(decode_ahead) struct decode_ahead *pieces = NEW(struct decode_ahead);
	size_t depth = MAX(PIECES_PER_THREAD * request->threads / count, 2);

	pieces->ring = ring;
	pieces->buffers = buffers;
	pieces->count = count;
	pieces->has_ended = xcalloc(count, sizeof(bool));
	pieces->cursors = xcalloc(count, sizeof(*pieces->cursors));
	pieces->plain_size = MIN(PLAIN_PIECE_SIZE, PLAIN_BUDGET / count);
	for (unsigned int thread = 0; thread < request->threads; thread++)
		TRY(decoder_create(ring->schema, request, ring->recording,
				   &VECTOR_REACH(&pieces->tools, thread)->decoder));
	pieces->prefetch = prefetch_create(&(struct prefetch_plan){
		.context = pieces,
		.lanes = count,
		.depth = request->threads > 1 ? depth : 1,
		.slot_size = sizeof(struct decoded_chunk),
		.threads = request->threads,
		.claim = claim,
		.prepare = prepare,
		.release = release,
	});
	*ret = TAKE(pieces);
	return NULL;
}

void decode_ahead_destroy(struct decode_ahead *pieces)
{
	bool is_whole = !memchr(pieces->has_ended, false, pieces->count);

	if (pieces->prefetch)
		prefetch_destroy(pieces->prefetch);
	VECTOR_EACH(tools, &pieces->tools) {
		if (tools->decoder && is_whole)
			decoder_report(tools->decoder, pieces->ring->recording);
		if (tools->decoder)
			decoder_destroy(tools->decoder);
		chunk_loader_deinit(&tools->loader);
	}
	free(pieces->tools.at);
	free(pieces->cursors);
	free(pieces->has_ended);
	free(pieces);
}

struct decoded_chunk *decode_ahead_next(struct decode_ahead *pieces, size_t index)
{
	struct decoded_chunk *piece = prefetch_next(pieces->prefetch, index);

	pieces->has_ended[index] = !piece;
	return piece;
}
