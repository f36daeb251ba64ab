#include "analyzer/spans/pairs.h"

static struct error *add_matched_field(struct pair *pair, char *text)
{
	const char *names[PAIR_SIDES] = { [PAIR_BEGIN] = strsep(&text, "=") };

	names[PAIR_END] = text ?: names[PAIR_BEGIN];
	if (pair->field_count == MATCHED_FIELDS_MAX)
		return error_new("the limit is %d fields to match by", MATCHED_FIELDS_MAX);
	for (int side = 0; side < PAIR_SIDES; side++) {
		const char *name = text_after(names[side], "field.") ?: names[side];

		if (!*name || strpbrk(name, "=."))
			return error_new(
				"'%s' is not FIELD or A=B, or several of those joined by +",
				pair->fields);
		TRY(user_event_add_field(pair->events[side], name, AS_STORED, false));
		pair->places[side][pair->field_count] =
			user_event_place(pair->events[side], name, AS_STORED);
	}
	user_event_match(pair->events[PAIR_BEGIN], pair->places[PAIR_BEGIN][pair->field_count],
			 pair->events[PAIR_END], pair->places[PAIR_END][pair->field_count]);
	pair->field_count++;
	return NULL;
}

static struct error *add_pair(void *target, const char *text)
{
	struct pairs *pairs = target;
	SCOPED(free) char *copy = xstrdup(text);
	char *rest = copy;
	const char *begin = strsep(&rest, ",");
	const char *end = strsep(&rest, ",") ?: "";
	char *fields = strsep(&rest, ",");

	if (!*begin || !*end || (fields && !*fields) || rest || strchr(text, ' '))
		return error_new("'%s' is not BEGIN_EVENT,END_EVENT[,FIELD]", text);
	if (pairs->count == PAIRS_MAX)
		return error_new("the limit is %d pairs", PAIRS_MAX);

	struct pair *pair = VECTOR_REACH(pairs, pairs->count);

	TRY(user_event_create(begin, &pair->events[PAIR_BEGIN]));
	TRY(user_event_create(end, &pair->events[PAIR_END]));
	for (const struct pair *other = pairs->at; other < pair; other++) {
		if (text_equal(other->events[PAIR_BEGIN]->name, pair->events[PAIR_BEGIN]->name))
			return error_new("two pairs begin with %s, and would have the same name",
					 pair->events[PAIR_BEGIN]->name);
	}
	pair->fields = fields ? xstrdup(fields) : NULL;
	for (char *field; (field = strsep(&fields, "+"));)
		TRY(add_matched_field(pair, field));
	return NULL;
}

static void release_pairs(void *target)
{
	struct pairs *pairs = target;

	VECTOR_EACH(pair, pairs) {
		user_event_destroy(pair->events[PAIR_BEGIN]);
		user_event_destroy(pair->events[PAIR_END]);
		free(pair->fields);
	}
	free(pairs->at);
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

/* In alphabetical order, however they were given. */
static void describe_pairs(const void *target, struct text *text)
{
	const struct pairs *pairs = target;
	struct notes lines = { 0 };

	VECTOR_EACH(pair, pairs)
		notes_add(&lines, "%s,%s%s%s", pair->events[PAIR_BEGIN]->name,
			  pair->events[PAIR_END]->name, pair->fields ? "," : "",
			  pair->fields ?: "");
	VECTOR_SORT(&lines, compare_strings);
	VECTOR_EACH(line, &lines)
		text_printf(text, "%s%s", text->count ? " " : "", *line);
	notes_clear(&lines);
}

static const struct flag pair_flags[] = {
	{ "pair", 0, "BEGIN,END[,FIELD]",
	  "make spans of two events, matched per task or by FIELD, A=B or F+G; in the table "
	  "spans their fields become keys, the end's as end.F; may be repeated",
	  add_pair, .describe = describe_pairs, .must_agree = "pairs" },
	{ NULL },
};

const struct option_set pair_options = { pair_flags, sizeof(struct pairs), release_pairs,
					 .for_all_tables = true };

/* Among several pairs, a field is empty for those that lack it. */
struct error *pairs_use_field(struct settings *settings, const struct field_use *use)
{
	struct pairs *pairs = settings_options_to_fill(settings, &pair_options);

	VECTOR_EACH(pair, pairs)
		TRY(user_event_add_field(pair->events[use->is_of_end ? PAIR_END : PAIR_BEGIN],
					 use->field, field_use_form(use), pairs->count > 1));
	return NULL;
}

void pairs_subscribe(const struct settings *settings, event_handler *on_event, size_t offset,
		     struct subscribed_events *events)
{
	const struct pairs *pairs = settings_pairs(settings);

	for (size_t i = 0; i < pairs->count * PAIR_SIDES; i++)
		user_event_subscribe(pairs->at[i / PAIR_SIDES].events[i % PAIR_SIDES], on_event,
				     offset + i * sizeof(struct pair_event), events);
}

void pair_events_init(struct pair_events *events, const struct context *context, void *owner)
{
	const struct pairs *pairs = settings_pairs(context->settings);

	for (size_t i = 0; i < pairs->count * PAIR_SIDES; i++) {
		const struct pair *pair = &pairs->at[i / PAIR_SIDES];
		const char *name = pair->events[PAIR_BEGIN]->name;
		struct pair_event *side = &events->at[i];

		*side = (struct pair_event){ owner, pair, i / PAIR_SIDES, i % PAIR_SIDES,
					     names_intern(context->recording->names, name,
							  strlen(name)) };
		field_source_init(&side->source, context, pair->events[side->side],
				  side->side == PAIR_END);
	}
}

void pair_events_finish(const struct pair_events *events, const struct context *context)
{
	const struct analysis *analysis = context->feed->analysis;
	size_t count = settings_pairs(context->settings)->count * PAIR_SIDES;
	bool has_all_events = true;
	key_mask met = 0;

	for (const struct pair_event *side = events->at; side < events->at + count; side++) {
		const struct user_event *event = side->pair->events[side->side];

		met |= side->fields_met;
		if (recording_holds(context->recording, user_event_tracepoint(event)))
			continue;
		has_all_events = false;
		notes_add(context->warnings, "--pair: the recording has no %s", event->name);
	}
	for (size_t i = 0; has_all_events && count > PAIR_SIDES && i < analysis->field_use_count;
	     i++) {
		const struct field_use *use = &analysis->field_uses[i];

		if (!(met & KEY_BIT(use->index)))
			feed_fail(context->feed,
				  error_new("no pair's %s has a field '%s'; 'ftally info --event "
					    "NAME' lists an event's fields",
					    use->is_of_end ? "end" : "begin", use->field));
	}
}

bool pair_event_take(struct pair_event *side, const struct event *event)
{
	struct field_source *source = &side->source;

	if (!user_record_take(&source->record, event))
		return false;
	for (size_t i = 0; i < source->count; i++) {
		if (source->record.values[source->uses[i].place] != VALUE_ABSENT)
			side->fields_met |= KEY_BIT(source->uses[i].index);
	}
	return true;
}

struct span_id pair_event_id(const struct pair_event *side)
{
	struct span_id id = { side->index };

	for (size_t i = 0; i < side->pair->field_count; i++)
		id.values[i] = side->source.record.values[side->pair->places[side->side][i]];
	return id;
}

int32_t pair_event_thread(const struct pair_event *side, const struct event *event)
{
	const struct pair *pair = side->pair;

	for (size_t i = 0; i < pair->field_count; i++) {
		if (pair->places[PAIR_BEGIN][i] == PLACE_OF_PID &&
		    pair->places[PAIR_END][i] == PLACE_OF_PID)
			return event->pid;
	}
	return PID_UNKNOWN;
}

bool pairs_are_recorded(const struct settings *settings, const struct recording *recording)
{
	VECTOR_EACH(pair, settings_pairs(settings)) {
		if (recording_holds(recording, user_event_tracepoint(pair->events[PAIR_BEGIN])) ||
		    recording_holds(recording, user_event_tracepoint(pair->events[PAIR_END])))
			return true;
	}
	return false;
}

bool pairs_name_event(const struct settings *settings, const char *name)
{
	VECTOR_EACH(pair, settings_pairs(settings)) {
		if (text_equal(pair->events[PAIR_BEGIN]->name, name) ||
		    text_equal(pair->events[PAIR_END]->name, name))
			return true;
	}
	return false;
}
