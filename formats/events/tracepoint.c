#include "formats/events/tracepoint.h"

#include "util/text.h"

const struct tracepoint reader_events[READER_EVENTS] = {
	[EVENT_GAP] = { .name = "gap" },
	[EVENT_RECORD] = { .name = "record" },
	[EVENT_MARKER] = { .name = "marker" },
	[EVENT_SPAN_MARKER] = { .name = "span marker" },
	[EVENT_COUNTER_MARKER] = { .name = "counter marker" },
	[EVENT_FREQUENCY_MARKER] = { .name = "frequency marker" },
	[EVENT_STACK] = { .name = "stack" },
	[EVENT_CPU_SAMPLE] = { .name = "CPU sample" },
	[EVENT_RECORD_END] = { .name = "record end" },
};

char *tracepoint_full_name(const struct tracepoint *tracepoint)
{
	return xasprintf("%s%s%s", tracepoint->system ?: "", tracepoint->system ? ":" : "",
			 tracepoint->name);
}

bool tracepoint_can_be_enabled(const struct tracepoint *tracepoint)
{
	return tracepoint->system && !text_equal(tracepoint->system, "ftrace") &&
	       !(tracepoint->traits & TRACEPOINT_PROBES);
}

const struct field_declaration *tracepoint_field(const struct tracepoint *tracepoint,
						 const char *name)
{
	for (const struct field_declaration *field = tracepoint->fields; field && field->name;
	     field++) {
		if (text_equal(field->name, name))
			return field;
	}
	return NULL;
}

static bool systems_match(const char *a, const char *b)
{
	return !a || !b || text_equal(a, b);
}

bool event_is_marker(const char *system, const char *name)
{
	return systems_match(system, "ftrace") &&
	       (text_equal(name, "print") || text_equal(name, "bprint") ||
		text_equal(name, "bputs"));
}

void tracepoints_init(struct tracepoints *list)
{
	for (list->count = 0; list->count < READER_EVENTS; list->count++)
		list->at[list->count] = &reader_events[list->count];
}

struct error *tracepoints_add(struct tracepoints *list, const struct tracepoint *tracepoint)
{
	if (tracepoints_type(list, tracepoint) != TYPE_UNLISTED)
		return NULL;
	if (list->count == COUNT_OF(list->at))
		return error_new("the tables and options name more events than the limit of %zu",
				 COUNT_OF(list->at));
	list->at[list->count++] = tracepoint;
	return NULL;
}

unsigned int tracepoints_type(const struct tracepoints *list, const struct tracepoint *tracepoint)
{
	for (unsigned int type = 0; type < list->count; type++) {
		if (list->at[type] == tracepoint)
			return type;
	}
	return TYPE_UNLISTED;
}

static bool is_named(const struct tracepoint *tracepoint, const char *system, const char *name)
{
	/* Many of the kernel's own events end like those of probes, so only the system tells. */
	if (tracepoint->traits & TRACEPOINT_PROBES)
		return system && text_equal(tracepoint->system, system) &&
		       text_matches(tracepoint->name, name);
	return *tracepoint->name == *name && text_equal(tracepoint->name, name) &&
	       systems_match(tracepoint->system, system);
}

struct type_set tracepoints_named(const struct tracepoints *list, const char *system,
				  const char *name)
{
	struct type_set types = { 0 };

	for (unsigned int type = 0; type < list->count; type++) {
		const struct tracepoint *tracepoint = list->at[type];

		if (tracepoint->fields && is_named(tracepoint, system, name))
			type_set_add(&types, type);
	}
	return types;
}

struct type_set tracepoints_with_trait(const struct tracepoints *list, unsigned int trait)
{
	struct type_set types = { 0 };

	for (unsigned int type = 0; type < list->count; type++) {
		if (list->at[type]->traits & trait)
			type_set_add(&types, type);
	}
	return types;
}
