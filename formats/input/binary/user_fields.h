/* Binds and decodes fields of the type FIELD_ANY, which take their types from the record's format.
 */
#ifndef FORMATS_INPUT_BINARY_USER_FIELDS_H
#define FORMATS_INPUT_BINARY_USER_FIELDS_H

#include "formats/input/binary/payload.h"

/*
 * As payload_layout_init(). It fails if the format lacks a field, or if TRACEPOINT has no system
 * and two have its name. Free `user` afterwards, even then.
 */
struct error *user_layout_init(struct payload_layout *layout, struct payload_reader *reader,
			       unsigned int id, const struct tracepoint *tracepoint) MUST_CHECK;

#endif
