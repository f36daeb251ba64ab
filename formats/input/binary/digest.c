#include "formats/input/binary/digest.h"

#include <pthread.h>

#include "formats/input/binary/field_types.h"
#include "formats/input/io/copies.h"

/* No event of the kernel's has more. */
#define DIGESTED_FIELDS_MAX 128

/* A schema parses a format when it is first asked for, and takes one thread at a time. */
static pthread_mutex_t schema_lock = PTHREAD_MUTEX_INITIALIZER;

struct digest_layout *digest_layout_create(struct schema *schema, unsigned int id)
{
	struct digest_layout *layout =
		xcalloc(1, sizeof(*layout) + DIGESTED_FIELDS_MAX * sizeof(*layout->fields));
	SCOPED(free) struct text listing = { 0 };

	pthread_mutex_lock(&schema_lock);
	field_types_list(&listing, schema, id);
	for (char *rest = listing.at; rest && *rest && layout->count < DIGESTED_FIELDS_MAX;) {
		char *line = strsep(&rest, "\n"), *name = strsep(&line, "\t");
		struct field field = schema_field(schema, id, name);

		if (!field_differs_in_copies(name, strlen(name)))
			layout->fields[layout->count++] = (struct digested_field){
				field, field_shape(schema, id, name, &field).kind == SHAPE_TEXT
			};
	}
	pthread_mutex_unlock(&schema_lock);
	return layout;
}

uint64_t digest_add_fields(uint64_t digest, const struct digest_layout *layout,
			   struct payload_reader *reader, struct payload payload)
{
	for (size_t i = 0; i < layout->count; i++) {
		const struct digested_field *each = &layout->fields[i];
		size_t length;

		if ((uint64_t)each->field.offset + each->field.size > payload.size)
			continue;

		const char *bytes = payload_bytes(reader, &each->field, payload, &length);

		digest = digest_add(digest, bytes,
				    each->ends_at_nul ? strnlen(bytes, length) : length);
	}
	return digest;
}
