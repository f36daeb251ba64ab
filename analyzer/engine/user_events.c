#include "analyzer/engine/user_events.h"

#include "util/nearest.h"

/* A kernel prints an event in very few ways, so this many records show all of its fields. */
#define RECORDS_LISTED 1000
#define FIELDS_LISTED_MAX 200

static struct error *read_examples(struct trace *trace, struct type_set wanted, void *context,
				   struct error *(*consume)(void *, const struct event *, size_t))
{
	return trace_read_aside(trace,
				&(struct request){ wanted, .is_for_examples = true, .threads = 1,
						   .context = context, .consume = consume });
}

struct reading {
	struct user_record record;
	bool (*take)(void *context, const struct user_record *record);
	void *context;
	bool has_enough;
};

static struct error *take_records(void *context, const struct event *events, size_t count)
{
	struct reading *reading = context;

	for (const struct event *event = events; event < events + count; event++) {
		if (event->type < reading->record.first_type ||
		    !user_record_take(&reading->record, event) ||
		    reading->take(reading->context, &reading->record))
			continue;
		reading->has_enough = true;
		return error_new("enough records have been read");
	}
	return NULL;
}

struct error *user_event_read(struct trace *trace, const struct user_event *event,
			      bool (*take)(void *context, const struct user_record *record),
			      void *context)
{
	struct tracepoints *list = &trace->recording->tracepoints;
	struct reading reading = { .take = take, .context = context };
	SCOPED(free) struct subscribed_events parts = { 0 };
	SCOPED(error) struct error *error = NULL;
	struct type_set wanted = { 0 };
	unsigned int listed = list->count;

	user_event_subscribe(event, NULL, 0, &parts);
	for (size_t i = 0; i < parts.count && !error; i++) {
		type_set_add(&wanted, list->count);
		error = tracepoints_add(list, parts.at[i].tracepoint);
	}
	user_record_init(&reading.record, event, trace->recording);
	error = error ?: read_examples(trace, wanted, &reading, take_records);
	list->count = listed;
	return reading.has_enough ? NULL : TAKE(error);
}

void field_list_scope_end(struct field_list *list)
{
	for (size_t i = 0; i < list->names.count; i++) {
		free(list->names.at[i]);
		free(list->types.at[i]);
	}
	free(list->names.at);
	free(list->types.at);
}

bool field_list_has(const struct field_list *list, const char *name)
{
	VECTOR_EACH(listed, &list->names) {
		if (text_equal(*listed, name))
			return true;
	}
	return false;
}

struct field_listing {
	struct field_list *list;
	size_t records;
};

static bool add_listed(void *context, const struct user_record *record)
{
	struct field_listing *listing = context;
	struct field_list *list = listing->list;
	SCOPED(free) char *copy = xstrdup(value_text(record->values[0]) ?: "");

	list->has_records = true;
	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, "\t");

		if (!line || list->names.count == FIELDS_LISTED_MAX || field_list_has(list, name))
			continue;
		*VECTOR_PUSH(&list->names) = xstrdup(name);
		*VECTOR_PUSH(&list->types) = xstrdup(line);
	}
	return ++listing->records < RECORDS_LISTED;
}

struct error *user_event_list_fields(struct trace *trace, const struct tracepoint *tracepoint,
				     struct field_list *ret)
{
	SCOPED(free) char *name = tracepoint_full_name(tracepoint);
	SCOPED(user_event) struct user_event *event = NULL;

	TRY(user_event_create(name, &event));
	TRY(user_event_add_field(event, "", AS_LISTING, false));
	return user_event_read(trace, event, add_listed, &(struct field_listing){ ret });
}

static struct error *note_names(void *names, const struct event *events, size_t count)
{
	for (const struct event *event = events; event < events + count; event++) {
		if (event->type == EVENT_RECORD && event->record.name)
			map_insert(names, MAP_KEY((uintptr_t)event->record.name));
	}
	return NULL;
}

char *user_event_suggest(struct trace *trace, const struct tracepoint *tracepoint)
{
	SCOPED(free) VECTOR(const char *) names = { 0 };
	bool has_namesake = false;
	struct map met;

	map_init(&met, 1, sizeof(uint64_t));
	error_destroy(read_examples(trace, type_set_of(EVENT_RECORD), &met, note_names));
	MAP_EACH(uint64_t, each, &met) {
		const char *name = (const char *)(uintptr_t)*map_key(&met, each);

		has_namesake |= text_equal(name, tracepoint->name);
		*VECTOR_PUSH(&names) = name;
	}
	map_deinit(&met);
	if (has_namesake && tracepoint->system)
		return xasprintf("its %s is not of the system %s", tracepoint->name,
				 tracepoint->system);
	if (has_namesake)
		return xasprintf("its %s is no tracepoint; count it with --where event=%s",
				 tracepoint->name, tracepoint->name);

	SCOPED(free) char *nearest = nearest_names(tracepoint->name, names.at, names.count);

	return nearest ? xasprintf("did you mean %s?", nearest) : NULL;
}

static struct error *refuse_field(const struct recording *recording, const char *event,
				  const char *field, const struct field_list *list)
{
	SCOPED(free)
	char *nearest =
		nearest_names(field, (const char *const *)list->names.at, list->names.count);
	SCOPED(free) struct text message = { 0 };

	text_printf(&message, "the event %s has no field '%s'%s", event, field,
		    recording->is_text ? " in this text" : "");
	text_printf(&message, nearest ? "; did you mean %s?" : "%s.", nearest ?: "");
	for (size_t i = 0; i < list->names.count; i++) {
		text_printf(&message, "%s", i ? ", " : " Its fields are ");
		text_add_escaped(&message, list->names.at[i]);
	}
	text_printf(&message, "%s", list->names.count ? "." : "");
	if (recording->is_text)
		text_printf(&message,
			    " Text has only the fields that it prints as name=value; for the "
			    "others, record a binary format such as trace.dat.");
	VECTOR_EACH(warning, &recording->warnings) {
		const char *first = strstr(*warning, "understood; the first is ");

		if (first)
			text_printf(&message, " See %s",
				    first + strlen("understood; the first is "));
	}
	return error_new("%s", message.at);
}

static struct error *check_fields(struct trace *trace, const struct tracepoint *tracepoint)
{
	SCOPED(field_list) struct field_list list = { 0 };

	if (tracepoint->fields->name)
		error_destroy(user_event_list_fields(trace, tracepoint, &list));
	for (const struct field_declaration *field = tracepoint->fields;
	     list.has_records && field->name; field++) {
		if (!field->is_optional &&
		    (trace->recording->is_text || !text_after(field->name, "common_")) &&
		    !field_list_has(&list, field->name))
			return refuse_field(trace->recording, tracepoint->name, field->name, &list);
	}
	return NULL;
}

struct error *user_events_check_fields(struct trace *trace, const struct type_set *types)
{
	const struct tracepoints *list = &trace->recording->tracepoints;

	TYPE_SET_EACH(type, types) {
		if (type < list->count && list->at[type]->traits & TRACEPOINT_FROM_USER)
			TRY(check_fields(trace, list->at[type]));
	}
	return NULL;
}
