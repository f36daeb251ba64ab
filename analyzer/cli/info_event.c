#include "analyzer/cli/info_event.h"

#include <inttypes.h>
#include <stdio.h>

#include "analyzer/engine/user_events.h"
#include "analyzer/tally/key_cell.h"

#define EXAMPLES 3
#define RECORDS_SEARCHED 1000

struct examples {
	size_t field_count, records;
	struct field_examples {
		size_t count;
		field_value values[EXAMPLES];
	} fields[USER_FIELDS_MAX];
};

/* The first values that differ. */
static bool take_examples(void *context, const struct user_record *record)
{
	struct examples *examples = context;

	for (size_t place = 0; place < examples->field_count; place++) {
		struct field_examples *field = &examples->fields[place];
		field_value value = record->values[place];
		bool is_new = value != VALUE_UNKNOWN && value != VALUE_ABSENT;

		for (size_t i = 0; i < field->count; i++)
			is_new &= field->values[i] != value;
		if (is_new && field->count < EXAMPLES)
			field->values[field->count++] = value;
	}
	return ++examples->records < RECORDS_SEARCHED;
}

static void send_field(struct table_sink *sink, const char *name, const char *type,
		       const struct field_examples *examples)
{
	static const struct key any = { .type = KEY_FIELD };
	SCOPED(free) struct text values = { 0 };

	for (size_t i = 0; i < examples->count; i++) {
		const char *text = value_text(examples->values[i]);
		char digits[NUMBER_ROOM + 1];

		/* Kernel addresses are known by sight only in hex. */
		if (!text && value_stands_for_itself(examples->values[i]) &&
		    (strchr(type, '*') || examples->values[i] >> 56 == 0xff))
			snprintf(digits, sizeof(digits), "0x%" PRIx64, examples->values[i]);
		else if (!text)
			key_put_digits(digits, &any, examples->values[i]);
		/* The type is that of the first value, which alone may not show that it is hex. */
		if (!text && !i && text_equal(type, "text"))
			type = "number";
		text_list(&values, "%s", text ?: digits);
	}
	sink->row(sink, (struct cell[]){ cell_text(name), cell_text(type), cell_text(values.at) });
}

/* Sends as many of LIST's fields from *NEXT on as one pass can read, and moves *NEXT. */
static struct error *send_fields(struct trace *trace, const char *typed,
				 const struct field_list *list, size_t *next,
				 struct table_sink *sink)
{
	SCOPED(user_event) struct user_event *event = NULL;
	struct examples examples = { 0 };
	size_t end = MIN(list->names.count, *next + USER_FIELDS_MAX);

	TRY(user_event_create(typed, &event));
	for (size_t i = *next; i < end; i++)
		TRY(user_event_add_field(event, list->names.at[i], AS_STORED, true));
	examples.field_count = event->field_count;
	TRY(user_event_read(trace, event, take_examples, &examples));
	for (; *next < end; ++*next) {
		unsigned int place = user_event_place(event, list->names.at[*next], AS_STORED);

		if (place < USER_FIELDS_MAX)
			send_field(sink, list->names.at[*next], list->types.at[*next],
				   &examples.fields[place]);
	}
	return NULL;
}

struct error *info_event(struct trace *trace, const char *typed, struct table_sink *sink)
{
	static const struct column columns[] = {
		{ "field", COLUMN_TEXT },
		{ "type", COLUMN_TEXT },
		{ "examples", COLUMN_TEXT },
	};
	SCOPED(user_event) struct user_event *event = NULL;
	SCOPED(field_list) struct field_list list = { 0 };

	TRY(error_wrap(user_event_create(typed, &event), "--event"));
	TRY(trace_error(trace, user_event_list_fields(trace, user_event_tracepoint(event), &list)));
	if (!list.has_records) {
		SCOPED(free)
		char *suggestion = user_event_suggest(trace, user_event_tracepoint(event));

		return error_new("'%s' has no %s; %s", trace->path, typed,
				 suggestion ?: "'ftally counts --total' lists its events");
	}
	sink->begin(sink, columns, COUNT_OF(columns));
	for (size_t next = 0; next < list.names.count;)
		TRY(trace_error(trace, send_fields(trace, typed, &list, &next, sink)));
	sink->end(sink);
	return NULL;
}
