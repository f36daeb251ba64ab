#include "analyzer/declare/user_event.h"

#include "util/text.h"

#define NO_PLACE USER_PLACES

struct error *user_event_create(const char *typed, struct user_event **ret)
{
	size_t length = strcspn(typed, ":/");
	const char *name = typed[length] ? typed + length + 1 : typed;

	if (!length || !*name || strpbrk(typed, " ,"))
		return error_new("'%s' is not an event's NAME or SYSTEM:NAME", typed);

	struct user_event *event = *ret = NEW(struct user_event);

	event->system = typed[length] ? xstrndup(typed, length) : NULL;
	event->name = xstrdup(name);
	for (struct user_event_part *part = event->parts; part < event->parts + USER_PARTS_MAX;
	     part++)
		part->tracepoint = (struct tracepoint){ event->system, event->name, part->fields,
							TRACEPOINT_FROM_USER };
	return NULL;
}

static const struct field_declaration *field_at(const struct user_event *event, size_t place)
{
	return &event->parts[place / ANY_FIELDS_MAX].fields[place % ANY_FIELDS_MAX];
}

void user_event_destroy(struct user_event *event)
{
	if (!event)
		return;
	for (size_t place = 0; place < event->field_count; place++)
		free((char *)field_at(event, place)->name);
	free(event->system);
	free(event->name);
	free(event);
}

unsigned int user_event_place(const struct user_event *event, const char *name,
			      enum field_form form)
{
	if (text_equal(name, "common_cpu"))
		return PLACE_OF_CPU;
	if (text_equal(name, "common_pid"))
		return PLACE_OF_PID;
	for (unsigned int place = 0; place < event->field_count; place++) {
		const struct field_declaration *field = field_at(event, place);

		if (text_equal(field->name, name) && field->form == form)
			return place;
	}
	return NO_PLACE;
}

struct error *user_event_add_field(struct user_event *event, const char *name, enum field_form form,
				   bool is_optional)
{
	size_t index = event->field_count % ANY_FIELDS_MAX;

	if (user_event_place(event, name, form) != NO_PLACE)
		return NULL;
	if (event->field_count == USER_FIELDS_MAX)
		return error_new("the limit is %d fields of one event", (int)USER_FIELDS_MAX);
	event->parts[event->field_count++ / ANY_FIELDS_MAX].fields[index] =
		(struct field_declaration){ xstrdup(name), FIELD_ANY, .is_optional = is_optional,
					    .form = form };
	return NULL;
}

void user_event_match(struct user_event *event, unsigned int place, const struct user_event *other,
		      unsigned int other_place)
{
	if (place < USER_FIELDS_MAX && other_place < USER_FIELDS_MAX)
		event->parts[place / ANY_FIELDS_MAX].fields[place % ANY_FIELDS_MAX].matched_with =
			field_at(other, other_place);
}

enum field_form field_use_form(const struct field_use *use)
{
	if (use->modifier == MODIFIER_SYM)
		return AS_SYMBOL;
	return use->modifier == MODIFIER_NAME ? AS_NAME : AS_STORED;
}

static size_t part_count(const struct user_event *event)
{
	return event->field_count ? (event->field_count - 1) / ANY_FIELDS_MAX + 1 : 1;
}

void user_event_subscribe(const struct user_event *event, event_handler *on_event, size_t offset,
			  struct subscribed_events *events)
{
	for (size_t i = 0; i < part_count(event); i++)
		*VECTOR_PUSH(events) =
			(struct subscribed_event){ &event->parts[i].tracepoint, on_event, offset };
}

/* The parts were subscribed to in their order, so their types follow one another. */
void user_record_init(struct user_record *record, const struct user_event *event,
		      const struct recording *recording)
{
	record->first_type =
		tracepoints_type(&recording->tracepoints, user_event_tracepoint(event));
	record->last_type = record->first_type + part_count(event) - 1;
}
