#include "formats/input/perfetto/view.h"

/* After a skip, this holds the end of one packet and the start of the next. */
#define READ_MIN 512
#define READ_MAX (64 << 10)

struct view view_of_source(const struct source *source)
{
	return (struct view){ source, source->size };
}

struct view view_of_bytes(const uint8_t *bytes, size_t size)
{
	return (struct view){ .size = size, .window = { bytes, bytes + size } };
}

void view_scope_end(struct view *view)
{
	free(view->buffer.at);
	error_destroy(view->error);
}

/* Reads grow while little is skipped between them. */
static void move_window(struct view *view, struct extent extent)
{
	size_t had = wire_size(view->window);
	bool is_near = extent.start - view->window_offset <= had + 2 * READ_MIN;
	size_t size = is_near ? MIN(2 * had + READ_MIN, READ_MAX) : READ_MIN;

	size = MIN(MAX(size, extent.end - extent.start), view->size - extent.start);
	VECTOR_RESERVE(&view->buffer, size);
	view->reads++;
	view->error = source_read(view->source, extent.start, view->buffer.at, size);
	view->window = (struct wire){ view->buffer.at, view->buffer.at + size };
	view->window_offset = extent.start;
}

struct wire view_bytes(struct view *view, struct extent extent)
{
	if (extent.start == extent.end || view->error)
		return (struct wire){ 0 };
	if (extent.start < view->window_offset ||
	    extent.end - view->window_offset > wire_size(view->window))
		move_window(view, extent);
	if (view->error)
		return (struct wire){ 0 };

	const uint8_t *at = view->window.at + (extent.start - view->window_offset);

	return (struct wire){ at, at + (extent.end - extent.start) };
}

bool view_next(struct view *view, struct extent *message, struct view_field *field)
{
	uint64_t header_end = MIN(message->end, message->start + 2 * VARINT_MAX_SIZE);
	struct wire rest = view_bytes(view, (struct extent){ message->start, header_end });
	struct wire_field header;

	if (!wire_header(&rest, &header))
		return false;

	uint64_t start = header_end - wire_size(rest);
	uint64_t size =
		(header.tag & 7) == WIRE_BYTES ? MIN(header.value, message->end - start) : 0;

	*field = (struct view_field){ header.tag, header.value, { start, start + size } };
	message->start = start + size;
	return true;
}
