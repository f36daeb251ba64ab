/* A quick look at which events each instance holds. Most recordings have none in two. */
#include "formats/input/ring/decode_ahead.h"

bool ring_instance_is_alone(const struct ring *ring, unsigned int instance)
{
	VECTOR_EACH(buffer, &ring->buffers) {
		if (buffer->instance != instance && (buffer_has_data(buffer) || buffer->cut))
			return false;
	}
	return true;
}

struct error *ring_may_hold_copies(struct ring *ring, unsigned int threads, bool *ret)
{
	struct request request = { .survey = SURVEY_OF_IDS, .threads = threads };
	SCOPED(decode_ahead) struct decode_ahead *pieces = NULL;
	const struct ring_buffer *first = ring->buffers.at, *end = first + ring->buffers.count;

	*ret = false;
	TRY(ring_check_buffers(ring));
	while (first < end && !buffer_has_data(first))
		first++;
	if (first == end || ring_instance_is_alone(ring, first->instance))
		return NULL;
	TRY(decode_ahead_create(ring, first, end - first, &request, &pieces));

	/* By ID: the instance that it was first seen in, plus 1. */
	SCOPED(free) unsigned int *holders = xcalloc(UINT16_MAX + 1, sizeof(*holders));

	/* The buffers take turns, so that an event in two of them shows early. */
	for (bool has_more = true; has_more && !*ret;) {
		has_more = false;
		for (const struct ring_buffer *buffer = first; buffer < end; buffer++) {
			const struct piece *piece = decode_ahead_next(pieces, buffer - first);

			if (!piece)
				continue;
			has_more = true;
			VECTOR_EACH(id, &piece->pages.ids) {
				holders[*id] = holders[*id] ?: buffer->instance + 1;
				*ret |= holders[*id] != buffer->instance + 1;
			}
		}
	}
	return NULL;
}
