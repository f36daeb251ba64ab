/*
 * Many display and GPU drivers log Android's markers through an event of their own, with the parts
 * of the marker in separate fields. Vendors copy one another, so the fields go by a few names.
 */
#ifndef FORMATS_INPUT_BINARY_DRIVER_MARKER_H
#define FORMATS_INPUT_BINARY_DRIVER_MARKER_H

#include "formats/input/binary/payload.h"

struct driver_marker;

/* NULL unless the event with this ID is such a marker. The caller frees it. */
struct driver_marker *driver_marker_create(struct schema *schema, unsigned int id);
/* Leaves the marker's text in READER's scratch. False if PAYLOAD is too short for its fields. */
bool driver_marker_text(const struct driver_marker *marker, struct payload_reader *reader,
			struct payload payload);

#endif
