/* Reads protobuf fields at any offset of a file, and skips the bytes of those that are not needed.
 */
#ifndef FORMATS_INPUT_PERFETTO_VIEW_H
#define FORMATS_INPUT_PERFETTO_VIEW_H

#include "formats/input/io/source.h"
#include "formats/input/perfetto/wire.h"

struct view {
	const struct source *source; /* NULL if all the bytes are at hand */
	uint64_t size;
	struct wire window; /* the bytes at hand */
	uint64_t window_offset;
	VECTOR(uint8_t) buffer;
	uint64_t reads;
	struct error *error; /* of the first read that failed; later ones give no bytes */
};

struct extent {
	uint64_t start, end;
};

struct view_field {
	uint32_t tag;
	uint64_t value; /* the number, or the length of the bytes */
	struct extent bytes; /* as much of them as lies within the message */
};

struct view view_of_source(const struct source *source);
struct view view_of_bytes(const uint8_t *bytes, size_t size);
void view_scope_end(struct view *view);

/* The bytes of EXTENT, which lies within the view. They hold until the next call. */
struct wire view_bytes(struct view *view, struct extent extent);
/* Takes the next field off MESSAGE. False at its end, and before a malformed field. */
bool view_next(struct view *view, struct extent *message, struct view_field *field);

/* Whether the field's bytes reach past the end of its message. */
static inline bool view_field_is_cut(const struct view_field *field)
{
	return (field->tag & 7) == WIRE_BYTES &&
	       field->bytes.end - field->bytes.start < field->value;
}

#endif
