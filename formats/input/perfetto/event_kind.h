/* The events that one thread has met, and the formats under which they go to the transcoder. */
#ifndef FORMATS_INPUT_PERFETTO_EVENT_KIND_H
#define FORMATS_INPUT_PERFETTO_EVENT_KIND_H

#include "formats/input/binary/transcoder.h"

/* Bit N stands for the field with the number N + 1. */
typedef uint32_t field_set;

/*
 * A kernel logs only the fields that it has, and the others must not pass for zeros. So an event
 * has a shape for each set of fields that it comes with.
 */
struct shape {
	field_set fields, with_bytes;
	field_set converted; /* those whose values are not yet as ftrace has them */
	const struct transcoded_format *format;
};

struct event_kind {
	char *line; /* holds the names */
	const char *system, *name;
	const char *field_names[TRANSCODED_FIELDS_MAX]; /* NULL where it is not known */
	char numbered[TRANSCODED_FIELDS_MAX][sizeof("field_99")]; /* what stands in for those */
	char types[TRANSCODED_FIELDS_MAX]; /* each an enum proto_type, or 0 */
	field_set known, always, with_bytes;
	field_set unused_pointers; /* those that refuse_pointer_use() has let pass */
	struct map shapes; /* by their two sets */
	struct shape latest; /* the one that was last used; its format is NULL before the first */
};

static inline const char *event_kind_field_name(const struct event_kind *kind, unsigned int index)
{
	return kind->field_names[index] ?: kind->numbered[index];
}

/* From a line as catalog.h has them. */
struct event_kind *event_kind_create(const char *line);
void event_kind_destroy(struct event_kind *kind);
/* For one that Perfetto knew no better than by its fields' names: takes on the catalog's types. */
void event_kind_refine(struct event_kind *kind);
/* Makes `latest` the shape for a record with these FIELDS. */
struct error *event_kind_use_shape(struct event_kind *kind, struct transcoder *transcoder,
				   field_set fields, field_set with_bytes) MUST_CHECK;

#endif
