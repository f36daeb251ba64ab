#include "formats/input/binary/field_types.h"

#define LINE_MAX_LENGTH 256

/* "unsigned long args[6]" has the type "unsigned long", the name "args" and the bounds "[6]". */
struct declaration {
	char type[LINE_MAX_LENGTH], name[LINE_MAX_LENGTH], bounds[LINE_MAX_LENGTH];
};

static void keep(char *to, const char *start, const char *end)
{
	while (start < end && *start == ' ')
		start++;
	while (end > start && end[-1] == ' ')
		end--;
	memcpy(to, start, end - start);
	to[end - start] = '\0';
}

/* Reads the next field's line from *AT, and moves *AT past it. */
static bool next_declaration(const char **at, struct declaration *ret)
{
	while (**at && !text_after(*at, "print fmt:")) {
		const char *type = text_after(*at + strspn(*at, " \t"), "field:");
		size_t length = type ? strcspn(type, ";\n") : 0;

		*at += strcspn(*at, "\n");
		*at += **at != '\0';
		if (!length || length >= LINE_MAX_LENGTH)
			continue;

		const char *end = type + length;
		const char *bounds = (end[-1] == ']' ? memrchr(type, '[', length) : NULL) ?: end;
		const char *name = bounds;

		while (name > type && !strchr(" *]", name[-1]))
			name--;
		keep(ret->type, type, name);
		keep(ret->name, name, bounds);
		keep(ret->bounds, bounds, end);
		return true;
	}
	return false;
}

static bool is_character(const char *type)
{
	return strstr(type, "char") && !strstr(type, "signed");
}

/* Where a format does not say how many elements there are. Bytes will do for any other type. */
static unsigned int size_by_name(const char *type, unsigned int long_size)
{
	const struct {
		const char *part;
		unsigned int size;
	} sizes[] = {
		{ "*", long_size },
		{ "long long", 8 },
		{ "long", long_size },
		{ "size_t", long_size },
		{ "64", 8 },
		{ "32", 4 },
		{ "16", 2 },
		{ "short", 2 },
		{ "8", 1 },
		{ "int", 4 },
		{ "pid_t", 4 },
	};

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		if (strstr(type, sizes[i].part))
			return sizes[i].size;
	}
	return 1;
}

static bool is_integer_size(unsigned long size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static struct field_shape shape_of(const struct schema *schema, const struct declaration *declared,
				   const struct field *field)
{
	bool is_pointer = strchr(declared->type, '*');
	unsigned long count = *declared->bounds ? strtoul(declared->bounds + 1, NULL, 10) : 0;

	if (!field->is_text && is_integer_size(field->size))
		return (struct field_shape){ is_pointer && is_character(declared->type)
						     ? SHAPE_CONSTANT_TEXT
						     : SHAPE_NUMBER };
	if (is_character(declared->type) && !is_pointer)
		return (struct field_shape){ SHAPE_TEXT };
	if (count && !field->is_dynamic && is_integer_size(field->size / count))
		return (struct field_shape){ SHAPE_ARRAY, field->size / count };
	return (struct field_shape){ SHAPE_ARRAY,
				     size_by_name(declared->type, schema_long_size(schema)) };
}

struct field_shape field_shape(const struct schema *schema, unsigned int id, const char *name,
			       const struct field *field)
{
	struct declaration declared;

	for (const char *at = schema_format_text(schema, id); next_declaration(&at, &declared);) {
		if (text_equal(declared.name, name))
			return shape_of(schema, &declared, field);
	}
	return (struct field_shape){ SHAPE_ARRAY, 1 };
}

void field_types_list(struct text *listing, struct schema *schema, unsigned int id)
{
	struct declaration declared;

	for (const char *at = schema_format_text(schema, id); next_declaration(&at, &declared);) {
		const char *type = text_after(declared.type, "__data_loc ")   ?:
				   text_after(declared.type, "__rel_loc ") ?: declared.type;

		if (!text_after(declared.name, "common_") &&
		    schema_field(schema, id, declared.name).exists)
			text_printf(listing, "%s\t%s%s\n", declared.name, type, declared.bounds);
	}
}
