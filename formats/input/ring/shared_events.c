/* A quick look at which events each instance holds. Most recordings have none in two. */
#include "formats/input/ring/decode_ahead.h"

struct id_search {
	const struct ring *ring;
	struct decode_ahead *pieces;
	unsigned int *holders; /* by ID: the instance that it was first seen in, plus 1 */
	bool is_shared;
	bool has_only_markers; /* so far */
	int64_t first; /* the earliest record's time so far */
};

static void see_piece(struct id_search *search, const struct decoded_chunk *piece)
{
	const struct schema *schema = search->ring->schema;
	unsigned int holder = piece->buffer->instance + 1;

	VECTOR_EACH(id, &piece->pages.ids) {
		search->holders[*id] = search->holders[*id] ?: holder;
		search->is_shared |= search->holders[*id] != holder;
		search->has_only_markers &= event_is_marker(schema_event_system(schema, *id),
							    schema_event_name(schema, *id) ?: "");
	}
	if (piece->pages.records)
		search->first = MIN(search->first, piece->pages.first);
}

/* Searches the buffer INDEX as far as the time UNTIL, or to its end if it has lost events. */
static void search_buffer(struct id_search *search, size_t index, int64_t until)
{
	for (const struct decoded_chunk *piece;
	     !search->is_shared && (piece = decode_ahead_next(search->pieces, index));) {
		see_piece(search, piece);
		if (piece->pages.flagged)
			until = INT64_MAX;
		if (piece->pages.last - NS_PER_S > until)
			break;
	}
}

/* NULL if none has data. */
static const struct ring_buffer *largest_buffer(const struct ring *ring)
{
	const struct ring_buffer *largest = NULL;

	VECTOR_EACH(buffer, &ring->buffers) {
		if (buffer_has_data(buffer) && (!largest || buffer->size > largest->size))
			largest = buffer;
	}
	return largest;
}

struct error *ring_may_hold_copies(struct ring *ring, unsigned int threads, bool *ret)
{
	const struct ring_buffer *largest = largest_buffer(ring);
	struct request request = { .survey = SURVEY_OF_IDS, .threads = threads };
	SCOPED(decode_ahead) struct decode_ahead *pieces = NULL;

	if (!largest || ring_instance_is_alone(ring, largest->instance))
		return NULL;
	TRY(ring_check_buffers(ring));
	TRY(decode_ahead_create(ring, ring->buffers.at, ring->buffers.count, &request, &pieces));

	SCOPED(free) unsigned int *holders = xcalloc(UINT16_MAX + 1, sizeof(*holders));
	struct id_search search = { ring, pieces, holders, .has_only_markers = true,
				    .first = INT64_MAX };

	for (size_t i = 0; i < ring->buffers.count; i++) {
		if (ring->buffers.at[i].instance != largest->instance)
			search_buffer(&search, i, INT64_MAX);
	}

	/*
	 * Recorders often have their events in one instance and the markers in another. Whatever
	 * copies markers to both does so from the start, so the first one shows it.
	 */
	int64_t until = search.has_only_markers ? search.first : INT64_MAX;

	for (size_t i = 0; i < ring->buffers.count; i++) {
		if (ring->buffers.at[i].instance == largest->instance)
			search_buffer(&search, i, until);
	}
	*ret = search.is_shared;
	return NULL;
}
