#include "formats/input/perfetto/descriptors.h"

#include "formats/input/binary/transcoder.h"
#include "formats/input/perfetto/catalog.h"
#include "util/text.h"

#define NAME_LENGTH_MAX 127

/* From FieldDescriptorProto.Type. */
static char type_letter(uint64_t type)
{
	switch (type) {
	case 3:
		return PROTO_INT64;
	case 5:
		return PROTO_INT32;
	case 9:
	case 12:
		return PROTO_TEXT;
	case 13:
		return PROTO_UINT32;
	default:
		return PROTO_UINT64;
	}
}

/* A name must not hold what separates the parts of the line. */
static void add_name(struct text *line, struct wire name)
{
	for (size_t i = 0; i < MIN(wire_size(name), NAME_LENGTH_MAX); i++)
		text_add(line, strchr(" :", name.at[i]) ? "_" : (const char *)&name.at[i], 1);
}

static const char *describe(struct wire descriptor, struct names *names)
{
	SCOPED(free) struct text line = { 0 };
	struct wire message = wire_bytes(descriptor, 2), fields[TRANSCODED_FIELDS_MAX] = { 0 };
	size_t count = 0;

	add_name(&line, wire_bytes(descriptor, 3));
	text_printf(&line, ":");
	add_name(&line, wire_bytes(message, 1));
	WIRE_EACH(field, message) {
		uint64_t index = wire_number(field.bytes, 3) - 1;

		if (field.tag == BYTES_TAG(2) && index < COUNT_OF(fields)) {
			fields[index] = field.bytes;
			count = MAX(count, index + 1);
		}
	}
	for (size_t i = 0; i < count; i++) {
		text_printf(&line, fields[i].at ? " " : " -");
		add_name(&line, wire_bytes(fields[i], 1));
		if (fields[i].at)
			text_printf(&line, ":%c", type_letter(wire_number(fields[i], 5)));
	}
	return names_intern(names, line.at, line.count);
}

void descriptors_read(struct map *descriptions, struct wire bundle, struct names *names)
{
	WIRE_EACH(field, bundle) {
		if (field.tag != BYTES_TAG(11))
			continue;

		uint64_t number = wire_number(field.bytes, 1);

		if (descriptions->count <= TRANSCODED_FORMATS_MAX &&
		    !map_find(descriptions, MAP_KEY(number)))
			*(const char **)map_insert(descriptions, MAP_KEY(number)) =
				describe(field.bytes, names);
	}
}

void all_descriptors_init(struct all_descriptors *all)
{
	pthread_mutex_init(&all->lock, NULL);
	all->are_read = false;
	map_init(&all->descriptions, 1, sizeof(const char *));
}

void all_descriptors_deinit(struct all_descriptors *all)
{
	map_deinit(&all->descriptions);
	pthread_mutex_destroy(&all->lock);
}

static struct error *read_all(struct all_descriptors *all, const struct perfetto_file *file)
{
	SCOPED(free) struct entry_bytes bytes = { 0 };

	all->are_read = true;
	VECTOR_EACH(index, &file->lanes) {
		for (struct index_cursor cursor = { index };
		     index->cpu != CPU_UNKNOWN && index_has_next(&cursor);) {
			struct entry entry;
			struct wire bundle;

			TRY(index_next(file, &cursor, &entry));
			TRY(entry_load(file, &entry, &bytes, &bundle));
			descriptors_read(&all->descriptions, bundle, file->recording->names);
		}
	}
	return NULL;
}

struct error *all_descriptors_find(struct all_descriptors *all, const struct perfetto_file *file,
				   uint32_t number, const char **ret)
{
	pthread_mutex_lock(&all->lock);

	struct error *error = all->are_read ? NULL : read_all(all, file);
	const char **description = map_find(&all->descriptions, MAP_KEY(number));

	*ret = description ? *description : NULL;
	pthread_mutex_unlock(&all->lock);
	return error;
}
