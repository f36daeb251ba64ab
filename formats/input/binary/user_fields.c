#include "formats/input/binary/user_fields.h"

#include "formats/events/field_value.h"
#include "formats/input/binary/field_types.h"
#include "formats/input/binary/print_fmt.h"
#include "util/number.h"

#define NAME_CACHE_BITS 9

struct user_field {
	enum {
		GIVES_NUMBER,
		GIVES_CONSTANT, /* the same in every record */
		GIVES_TEXT,
		GIVES_ARRAY,
		GIVES_SYMBOL,
		GIVES_KERNEL_TEXT,
		GIVES_NAME,
	} gives;
	unsigned int element_size;
	field_value constant;
	struct naming naming;
};

struct user_layout {
	size_t count;
	struct user_field fields[ANY_FIELDS_MAX];
	/* Only if a field gives names, which are slow to work out. */
	struct named_number {
		const struct user_field *field;
		uint64_t number;
		const char *name;
	} names[];
};

ALWAYS_INLINE struct int128 load_integer(const struct payload_reader *reader, const uint8_t *at,
					 unsigned int size, bool is_signed)
{
	uint64_t bits = load_unsigned(at, size, reader->big_endian);

	return is_signed ? int128_of((int64_t)sign_extend(bits, size)) : (struct int128){ bits };
}

static const char *intern_scratch(struct payload_reader *reader)
{
	return name_cache_intern(&reader->names, reader->scratch.at, reader->scratch.count);
}

/* "{10,0,0,1}", as the kernel prints the arrays of probes. */
static const char *array_text(struct payload_reader *reader, const struct field *field,
			      unsigned int element_size, struct payload payload)
{
	size_t length;
	const uint8_t *bytes = (const uint8_t *)payload_bytes(reader, field, payload, &length);

	reader->scratch.count = 0;
	text_add(&reader->scratch, "{", 1);
	for (size_t at = 0; at + element_size <= length; at += element_size) {
		struct int128 element =
			load_integer(reader, bytes + at, element_size, field->is_signed);
		char digits[NUMBER_ROOM + 2] = ",-";
		char *end =
			number_put(digits + 1 + (element.high < 0), int128_magnitude(element).low);

		text_add(&reader->scratch, digits + !at, end - digits - !at);
	}
	text_add(&reader->scratch, "}", 1);
	return intern_scratch(reader);
}

static const char *constant_name(struct payload_reader *reader, const struct payload_layout *layout,
				 size_t index, uint64_t number)
{
	const struct user_field *field = &layout->user->fields[index];
	struct named_number *slot =
		&layout->user
			 ->names[(number + index) * 0x9e3779b97f4a7c15 >> (64 - NAME_CACHE_BITS)];

	if (slot->field == field && slot->number == number)
		return slot->name;
	reader->scratch.count = 0;
	print_fmt_name(&reader->scratch, field->naming, number, layout->fields[index].size,
		       layout->fields[index].is_signed);

	/* btrfs prints a dash for a tree that has no name. */
	bool has_name = reader->scratch.count && !text_equal(reader->scratch.at, "-");

	*slot = (struct named_number){ field, number, has_name ? intern_scratch(reader) : NULL };
	return slot->name;
}

static field_value decode_field(struct payload_reader *reader, const struct payload_layout *layout,
				size_t index, struct payload payload)
{
	const struct user_field *user = &layout->user->fields[index];
	const struct field *field = &layout->fields[index];
	const char *text;
	size_t length;

	if (user->gives == GIVES_CONSTANT)
		return user->constant;
	if (user->gives == GIVES_ARRAY)
		return value_of_text(array_text(reader, field, user->element_size, payload));
	if (user->gives == GIVES_TEXT) {
		text = payload_bytes(reader, field, payload, &length);
		return value_of_text(name_cache_intern(&reader->names, text, length));
	}

	struct int128 number =
		load_integer(reader, payload.data + field->offset, field->size, field->is_signed);
	uint64_t address =
		load_unsigned(payload.data + field->offset, field->size, reader->big_endian);

	if (user->gives == GIVES_SYMBOL)
		text = payload_function_name(reader, address);
	else if (user->gives == GIVES_KERNEL_TEXT)
		text = payload_constant_text(reader, address);
	else
		text = constant_name(reader, layout, index, number.low);
	return text ? value_of_text(text) : value_of_number(&reader->names, number);
}

static bool decode_user_fields(struct payload_reader *reader, const struct payload_layout *layout,
			       struct payload payload, struct event *event)
{
	field_value *values = EVENT_FIELDS_TO_SET(any_fields, event)->values;

	for (size_t i = 0; i < layout->user->count; i++) {
		const struct field *field = &layout->fields[i];

		if (layout->user->fields[i].gives == GIVES_NUMBER)
			values[i] = value_of_number(
				&reader->names, load_integer(reader, payload.data + field->offset,
							     field->size, field->is_signed));
		else
			values[i] = decode_field(reader, layout, i, payload);
	}
	return true;
}

static struct error *check_one_system(const struct schema *schema, unsigned int id)
{
	const char *name = schema_event_name(schema, id), *system = schema_event_system(schema, id);

	for (unsigned int other = 0; system && other < schema_id_count(schema); other++) {
		const char *other_system = schema_event_system(schema, other);

		if (other_system && !text_equal(system, other_system) &&
		    text_equal(schema_event_name(schema, other), name)) {
			SCOPED(free) char *first = text_escaped(system);
			SCOPED(free) char *second = text_escaped(other_system);

			return error_new("two systems have an event %s; call it %s:%s or %s:%s",
					 name, first, name, second, name);
		}
	}
	return NULL;
}

/* What a field gives that is no part of the record, or is missing from it. */
static field_value constant_for(struct payload_reader *reader, unsigned int id,
				const struct field_declaration *declared)
{
	reader->scratch.count = 0;
	text_add(&reader->scratch, "", 0);
	if (declared->form == AS_EVENT_NAME)
		text_printf(&reader->scratch, "%s", schema_event_name(reader->schema, id));
	else if (declared->form == AS_LISTING)
		field_types_list(&reader->scratch, reader->schema, id);
	else
		return VALUE_ABSENT;
	return value_of_text(intern_scratch(reader));
}

static struct error *bind_stored(struct user_field *user, const struct field *field,
				 const struct schema *schema, unsigned int id,
				 const struct field_declaration *declared)
{
	struct field_shape shape = field_shape(schema, id, declared->name, field);

	user->element_size = shape.element_size;
	if (shape.kind == SHAPE_TEXT || shape.kind == SHAPE_ARRAY) {
		user->gives = shape.kind == SHAPE_TEXT ? GIVES_TEXT : GIVES_ARRAY;
	} else if (declared->form == AS_SYMBOL) {
		user->gives = GIVES_SYMBOL;
	} else if (declared->form == AS_NAME && shape.kind == SHAPE_CONSTANT_TEXT) {
		user->gives = GIVES_KERNEL_TEXT;
	} else if (declared->form == AS_NAME) {
		user->gives = GIVES_NAME;
		user->naming =
			print_fmt_find_naming(schema_format_text(schema, id), declared->name);
		if (!user->naming.expression)
			return error_new("%s.name: the format of %s has no names for that field",
					 declared->name, schema_event_name(schema, id));
	}
	return NULL;
}

struct error *user_layout_init(struct payload_layout *layout, struct payload_reader *reader,
			       unsigned int id, const struct tracepoint *tracepoint)
{
	const struct field_declaration *declared = tracepoint->fields;
	size_t count = 0, names_size = 0;

	for (; declared[count].name; count++) {
		if (declared[count].form == AS_NAME)
			names_size = sizeof(struct named_number) << NAME_CACHE_BITS;
	}
	*layout = (struct payload_layout){ decode_user_fields, .declared = declared,
					   .user = xcalloc(1, sizeof(*layout->user) + names_size) };
	layout->user->count = count;
	if (!tracepoint->system)
		TRY(check_one_system(reader->schema, id));
	for (size_t i = 0; i < count; i++) {
		struct user_field *user = &layout->user->fields[i];
		struct field *field = &layout->fields[i];
		bool is_stored = declared[i].form < AS_EVENT_NAME;

		if (is_stored)
			*field = schema_field(reader->schema, id, declared[i].name);
		if (is_stored && !field->exists && !declared[i].is_optional)
			return error_new("the event %s has no field '%s'", tracepoint->name,
					 declared[i].name);
		if (field->exists)
			TRY(bind_stored(user, field, reader->schema, id, &declared[i]));
		else
			*user = (struct user_field){
				GIVES_CONSTANT, .constant = constant_for(reader, id, &declared[i])
			};
		layout->least_size = MAX(layout->least_size, (size_t)field->offset + field->size);
	}
	return NULL;
}
