#ifdef HAVE_BABELTRACE2
#include "formats/input/ctf/classes.h"

/* A record has room for no more than 64 KiB. */
#define ELEMENTS_MAX 4096

static bool is_integer(const bt_field_class *class)
{
	return bt_field_class_type_is(bt_field_class_get_type(class), BT_FIELD_CLASS_TYPE_INTEGER);
}

static enum value_kind integer_kind(const bt_field_class *class)
{
	bool is_long = bt_field_class_integer_get_field_value_range(class) > 32;

	if (bt_field_class_type_is(bt_field_class_get_type(class),
				   BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		return is_long ? VALUE_INT64 : VALUE_INT32;
	return is_long ? VALUE_UINT64 : VALUE_UINT32;
}

/* False for what ftrace's events cannot hold: structures, variants and real numbers. */
static bool find_kind(const bt_field_class *class, enum value_kind *ret)
{
	bt_field_class_type type = bt_field_class_get_type(class);

	if (is_integer(class)) {
		*ret = integer_kind(class);
	} else if (type == BT_FIELD_CLASS_TYPE_BOOL) {
		*ret = VALUE_UINT32;
	} else if (type == BT_FIELD_CLASS_TYPE_STRING) {
		*ret = VALUE_TEXT;
	} else if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_ARRAY)) {
		class = bt_field_class_array_borrow_element_field_class_const(class);
		if (!is_integer(class))
			return false;
		*ret = bt_field_class_integer_get_field_value_range(class) <= 8
			       ? VALUE_BYTE_ARRAY
			       : VALUE_NUMBER_ARRAY;
	} else {
		return false;
	}
	return true;
}

static void add_members(struct event_class *class, const bt_field_class *structure, bool is_context)
{
	uint64_t count = structure ? bt_field_class_structure_get_member_count(structure) : 0;

	for (uint64_t i = 0; i < count && class->fields.count < CTF_FIELDS_MAX; i++) {
		const bt_field_class_structure_member *member =
			bt_field_class_structure_borrow_member_by_index_const(structure, i);
		struct member_field field = { bt_field_class_structure_member_get_name(member), i,
					      .is_context = is_context };

		if (find_kind(bt_field_class_structure_member_borrow_field_class_const(member),
			      &field.kind))
			*VECTOR_PUSH(&class->fields) = field;
	}
}

void event_classes_init(struct event_classes *classes, const bt_trace_class *trace)
{
	map_init(&classes->places, 1, sizeof(size_t));
	for (uint64_t i = 0; i < bt_trace_class_get_stream_class_count(trace); i++) {
		const bt_stream_class *stream =
			bt_trace_class_borrow_stream_class_by_index_const(trace, i);

		for (uint64_t k = 0; k < bt_stream_class_get_event_class_count(stream); k++) {
			size_t place = classes->all.count;
			struct event_class *class = VECTOR_REACH(&classes->all, place);

			class->class = bt_stream_class_borrow_event_class_by_index_const(stream, k);
			add_members(class,
				    bt_stream_class_borrow_event_common_context_field_class_const(
					    stream),
				    true);
			add_members(class,
				    bt_event_class_borrow_payload_field_class_const(class->class),
				    false);
			*(size_t *)map_insert(&classes->places, MAP_KEY((uintptr_t) class->class)) =
				place;
		}
	}
}

void event_classes_describe(const struct event_classes *classes, struct message *message)
{
	message_add_number(message, classes->all.count);
	VECTOR_EACH(class, &classes->all) {
		message_add_number(message,
				   bt_stream_class_get_id(
					   bt_event_class_borrow_stream_class_const(class->class)));
		message_add_text(message, bt_event_class_get_name(class->class) ?: "");
		message_add_number(message, class->fields.count);
		VECTOR_EACH(field, &class->fields) {
			message_add_text(message, field->name);
			message_add_number(message, field->kind);
			message_add_number(message, field->is_context);
		}
	}
}

uint64_t field_number(const bt_field *field)
{
	bt_field_class_type type = bt_field_get_class_type(field);

	if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_SIGNED_INTEGER))
		return bt_field_integer_signed_get_value(field);
	if (bt_field_class_type_is(type, BT_FIELD_CLASS_TYPE_UNSIGNED_INTEGER))
		return bt_field_integer_unsigned_get_value(field);
	return type == BT_FIELD_CLASS_TYPE_BOOL && bt_field_bool_get_value(field);
}

static void add_array(const bt_field *array, size_t element_size, struct message *message)
{
	uint64_t count = MIN(bt_field_array_get_length(array), ELEMENTS_MAX);

	message_add_number(message, count * element_size);
	for (uint64_t i = 0; i < count; i++) {
		uint64_t number =
			field_number(bt_field_array_borrow_element_field_by_index_const(array, i));

		if (element_size == 1)
			*VECTOR_PUSH(message) = number;
		else
			message_add_number(message, number);
	}
}

void event_class_add_values(const struct event_class *class, const bt_event *event,
			    struct message *message)
{
	const bt_field *context = bt_event_borrow_common_context_field_const(event);
	const bt_field *payload = bt_event_borrow_payload_field_const(event);

	VECTOR_EACH(member, &class->fields) {
		const bt_field *field = bt_field_structure_borrow_member_field_by_index_const(
			member->is_context ? context : payload, member->index);

		if (member->kind < VALUE_COMM) {
			message_add_number(message, field_number(field));
		} else if (member->kind == VALUE_TEXT) {
			uint64_t length = MIN(bt_field_string_get_length(field), UINT16_MAX);

			message_add_number(message, length);
			message_add(message, bt_field_string_get_value(field), length);
		} else {
			add_array(field, member->kind == VALUE_BYTE_ARRAY ? 1 : 8, message);
		}
	}
}

bool event_is_blank(const struct event_class *class, const bt_event *event)
{
	SCOPED(free) struct message values = { 0 };
	bool is_blank = true;

	event_class_add_values(class, event, &values);

	struct cursor cursor = message_cursor(&values);

	VECTOR_EACH(member, &class->fields) {
		struct field_value value = message_take_value(&cursor, member->kind);

		if (member->kind < VALUE_COMM)
			is_blank &= !value.number;
		for (size_t i = 0; value.bytes && i < value.number; i++)
			is_blank &= !((const uint8_t *)value.bytes)[i];
	}
	return is_blank;
}
#endif
