#include "formats/input/ring/ring.h"

bool ring_instance_is_alone(const struct ring *ring, unsigned int instance)
{
	VECTOR_EACH(buffer, &ring->buffers) {
		if (buffer->instance != instance && (buffer_has_data(buffer) || buffer->cut))
			return false;
	}
	return true;
}

struct error *ring_check_buffers(struct ring *ring)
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

void ring_deinit(struct ring *ring)
{
	if (ring->schema)
		schema_destroy(ring->schema);
	free(ring->buffers.at);
}
