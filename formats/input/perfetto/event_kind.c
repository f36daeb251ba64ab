#include "formats/input/perfetto/event_kind.h"

#include <stdio.h>

#include "formats/input/perfetto/catalog.h"
#include "util/text.h"

struct event_kind *event_kind_create(const char *line)
{
	struct event_kind *kind = NEW(struct event_kind);
	char *rest = kind->line = xstrdup(line);

	map_init(&kind->shapes, 2, sizeof(struct shape));
	kind->system = strsep(&rest, ":");
	kind->name = strsep(&rest, " ");
	if (!*kind->system)
		kind->system = NULL;
	for (unsigned int i = 0; i < TRANSCODED_FIELDS_MAX; i++)
		snprintf(kind->numbered[i], sizeof(kind->numbered[i]), "field_%u", i + 1);
	for (size_t i = 0; rest && i < TRANSCODED_FIELDS_MAX; i++) {
		char *type = strsep(&rest, " ");
		const char *name = strsep(&type, ":");

		if (!type)
			continue;
		kind->field_names[i] = name;
		kind->types[i] = *type;
		kind->known |= 1U << i;
		kind->always |= (field_set)(type[1] != '?') << i;
		kind->with_bytes |= (field_set)(*type == PROTO_TEXT || *type == PROTO_COMM) << i;
	}
	return kind;
}

void event_kind_destroy(struct event_kind *kind)
{
	map_deinit(&kind->shapes);
	free(kind->line);
	free(kind);
}

void event_kind_refine(struct event_kind *kind)
{
	SCOPED(free) char *line = catalog_describe(catalog_number(kind->name));

	if (!line)
		return;

	struct event_kind *model = event_kind_create(line);

	for (size_t i = 0; i < TRANSCODED_FIELDS_MAX; i++) {
		for (size_t k = 0; kind->field_names[i] && k < TRANSCODED_FIELDS_MAX; k++) {
			char type = model->types[k];

			if ((type == PROTO_DEVICE || type == PROTO_FUNCTION) &&
			    !(kind->with_bytes >> i & 1) &&
			    text_equal(kind->field_names[i], model->field_names[k]))
				kind->types[i] = type;
		}
	}
	event_kind_destroy(model);
}

static enum value_kind value_kind_of(char type, bool has_bytes)
{
	switch (type) {
	case PROTO_INT32:
		return VALUE_INT32;
	case PROTO_UINT32:
	case PROTO_DEVICE:
		return VALUE_UINT32;
	case PROTO_UINT64:
		return VALUE_UINT64;
	case PROTO_POINTER:
		return has_bytes ? VALUE_TEXT : VALUE_UINT64;
	case PROTO_COMM:
		return VALUE_COMM;
	case PROTO_FUNCTION:
		return VALUE_TEXT;
	case PROTO_ARGUMENTS:
		return VALUE_NUMBER_ARRAY;
	default:
		return has_bytes ? VALUE_TEXT : VALUE_INT64;
	}
}

static struct error *define_shape(const struct event_kind *kind, struct transcoder *transcoder,
				  struct shape *shape)
{
	struct named_field fields[TRANSCODED_FIELDS_MAX];
	size_t count = 0;

	for (unsigned int i = 0; i < TRANSCODED_FIELDS_MAX; i++) {
		char type = kind->types[i];

		if (!(shape->fields >> i & 1))
			continue;
		fields[count++] =
			(struct named_field){ event_kind_field_name(kind, i),
					      value_kind_of(type, shape->with_bytes >> i & 1) };
		if (type == PROTO_DEVICE || type == PROTO_FUNCTION || type == PROTO_TASK_STATE ||
		    type == PROTO_ARGUMENTS || type == PROTO_POINTER)
			shape->converted |= 1U << i;
	}
	return transcoder_define(transcoder, kind->system, kind->name, fields, count,
				 &shape->format);
}

struct error *event_kind_use_shape(struct event_kind *kind, struct transcoder *transcoder,
				   field_set fields, field_set with_bytes)
{
	struct shape *known = map_find(&kind->shapes, MAP_KEY(fields, with_bytes));
	struct shape shape = { fields, with_bytes };

	if (!known) {
		TRY(define_shape(kind, transcoder, &shape));
		known = map_insert(&kind->shapes, MAP_KEY(fields, with_bytes));
		*known = shape;
	}
	kind->latest = *known;
	return NULL;
}
