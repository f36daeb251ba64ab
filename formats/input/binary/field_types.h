/* The C types of an event's fields, which libtraceevent is not trusted to parse. */
#ifndef FORMATS_INPUT_BINARY_FIELD_TYPES_H
#define FORMATS_INPUT_BINARY_FIELD_TYPES_H

#include "formats/input/binary/schema.h"
#include "util/text.h"

struct field_shape {
	enum {
		SHAPE_NUMBER,
		SHAPE_CONSTANT_TEXT, /* the address of a string in the kernel */
		SHAPE_TEXT,
		SHAPE_ARRAY,
	} kind;
	unsigned int element_size; /* of an array: 1, 2, 4 or 8 */
};

/* FIELD is what schema_field() gives for NAME. */
struct field_shape field_shape(const struct schema *schema, unsigned int id, const char *name,
			       const struct field *field);

/* Appends a line "NAME\tTYPE" for each field of the format ID that is its own. */
void field_types_list(struct text *listing, struct schema *schema, unsigned int id);

#endif
