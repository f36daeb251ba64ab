#include "formats/input/binary/driver_marker.h"

#include <inttypes.h>

enum part {
	LETTER, /* 'B', 'E', 'C', 'S' or 'F', as a character or as text */
	BEGINS, /* true for a begin, and false for an end */
	SYSTRACE_BITS,
	AMLOGIC_BITS,
	PID,
	NAME,
	VALUE,
	WHOLE_TEXT,
	PARTS
};

#define NAMES_MAX 6

static const char *const field_names[PARTS][NAMES_MAX] = {
	[LETTER] = { "type", "trace_type", "tag" },
	[BEGINS] = { "trace_begin", "begin" },
	[SYSTRACE_BITS] = { "flag" },
	[AMLOGIC_BITS] = { "flags" },
	[PID] = { "pid", "tgid" },
	[NAME] = { "name", "trace_name", "func_name", "str" },
	[VALUE] = { "value", "data" },
	[WHOLE_TEXT] = { "s", "buf", "event", "vaf", "msg" },
};

struct driver_marker {
	struct field fields[PARTS];
	size_t least_size;
};

static bool is_marker_name(const char *name)
{
	const char *end = strstr(name, "mark_write");

	return text_equal(name, "0") || (end && text_equal(end, "mark_write"));
}

struct driver_marker *driver_marker_create(struct schema *schema, unsigned int id)
{
	if (!is_marker_name(schema_event_name(schema, id)))
		return NULL;

	SCOPED(free) struct driver_marker *marker = NEW(struct driver_marker);

	for (size_t part = 0; part < PARTS; part++) {
		struct field *field = &marker->fields[part];

		for (size_t i = 0; i < NAMES_MAX && field_names[part][i] && !field->exists; i++)
			*field = schema_field(schema, id, field_names[part][i]);
		marker->least_size = MAX(marker->least_size, (size_t)field->offset + field->size);
	}
	return marker->fields[NAME].is_text || marker->fields[WHOLE_TEXT].is_text ? TAKE(marker)
										  : NULL;
}

static int64_t number_of(const struct field *field, const struct payload_reader *reader,
			 struct payload payload)
{
	if (!field->exists || field->is_text)
		return 0;

	uint64_t number =
		load_unsigned(payload.data + field->offset, field->size, reader->big_endian);

	return (int64_t)(field->is_signed ? sign_extend(number, field->size) : number);
}

static void add_text(const struct field *field, struct payload_reader *reader,
		     struct payload payload)
{
	size_t size;
	const char *text = payload_bytes(reader, field, payload, &size);

	text_add(&reader->scratch, text, strnlen(text, size));
}

/* The letter that LETTERS gives the lowest of BITS. */
static char letter_of_bits(int64_t bits, const char *letters)
{
	for (size_t bit = 0; letters[bit]; bit++) {
		if (bits >> bit & 1)
			return letters[bit];
	}
	return '?';
}

/* It is 0 if no field tells. */
static char letter_of(const struct field *fields, const struct payload_reader *reader,
		      struct payload payload)
{
	if (fields[LETTER].exists)
		return (char)number_of(&fields[LETTER], reader, payload);
	if (fields[BEGINS].exists)
		return number_of(&fields[BEGINS], reader, payload) ? 'B' : 'E';
	if (fields[SYSTRACE_BITS].exists)
		return letter_of_bits(number_of(&fields[SYSTRACE_BITS], reader, payload), "BEC");
	if (fields[AMLOGIC_BITS].exists)
		return letter_of_bits(number_of(&fields[AMLOGIC_BITS], reader, payload), "CBE");
	return fields[VALUE].exists ? 'C' : 0;
}

bool driver_marker_text(const struct driver_marker *marker, struct payload_reader *reader,
			struct payload payload)
{
	const struct field *fields = marker->fields;
	struct text *text = &reader->scratch;

	if (payload.size < marker->least_size)
		return false;
	text->count = 0;

	char letter = letter_of(fields, reader, payload);

	if (fields[LETTER].is_text && fields[NAME].is_text) {
		add_text(&fields[LETTER], reader, payload);
	} else if (letter && fields[NAME].is_text) {
		text_add(text, &letter, 1);
	} else {
		add_text(&fields[fields[WHOLE_TEXT].is_text ? WHOLE_TEXT : NAME], reader, payload);
		return true;
	}
	text_printf(text, "|%" PRId64 "|", number_of(&fields[PID], reader, payload));
	add_text(&fields[NAME], reader, payload);
	if (*text->at != 'B' && *text->at != 'E')
		text_printf(text, "|%" PRId64, number_of(&fields[VALUE], reader, payload));
	return true;
}
