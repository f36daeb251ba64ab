/* For the decoder: the fields that each type of event is made from, and how. */
#ifndef FORMATS_INPUT_BINARY_PAYLOAD_H
#define FORMATS_INPUT_BINARY_PAYLOAD_H

#include "formats/events/batch.h"
#include "formats/events/catalog.h"
#include "formats/input/binary/schema.h"
#include "util/bytes.h"
#include "util/text.h"

#define FIELDS_MAX 7

struct payload {
	const uint8_t *data;
	size_t size;
};

struct payload_reader;
struct payload_layout;

/* Fills in the member of EVENT for its type. The payload has at least `least_size` bytes. */
typedef bool payload_decode(struct payload_reader *reader, const struct payload_layout *layout,
			    struct payload payload, struct event *event);

/* Where one kind of record keeps its fields. */
struct payload_layout {
	enum event_type type;
	unsigned int traits;
	payload_decode *decode; /* NULL for a marker */
	size_t least_size; /* a shorter record is damaged; SIZE_MAX if the format lacks a field */
	uint64_t asleep_bits; /* of prev_state */
	struct field fields[FIELDS_MAX];
};

/* One thread's means to turn bytes into interned names. Set the first three, and zero the rest. */
struct payload_reader {
	struct schema *schema;
	bool big_endian;
	struct name_cache names;
	struct cached_bytes {
		uint64_t bytes[2];
		const char *name;
	} comms[512], last_filesystem;
	struct cached_address {
		uint64_t address;
		const char *name;
	} functions[1024], locks[1024];
	struct text scratch;
};

void payload_layout_init(struct payload_layout *layout, struct schema *schema, unsigned int id,
			 const struct event_kind *kind);
/* The text of a marker; NULL if the record does not hold it. */
const char *payload_marker(struct payload_reader *reader, const struct payload_layout *layout,
			   struct payload payload, size_t *length);
/* Any field that lies within the payload, as for probe.value. */
uint64_t payload_value(struct payload_reader *reader, const struct field *field,
		       struct payload payload);

#endif
