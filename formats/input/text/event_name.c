#include "formats/input/text/event_name.h"

#include <stdio.h>

#include "formats/events/stack.h"

#define LABEL_MAX 256

/* SYSTEM is NULL where the line does not give it. */
static void describe(struct event_names *labels, const char *system, struct scan name,
		     struct event_name *label)
{
	*label = (struct event_name){ .name = scan_intern(labels->names, name), .period = -1 };
	if (label->name) {
		label->types = tracepoints_named(labels->tracepoints, system, label->name);
		label->is_marker = event_is_marker(system, label->name);
	}
	if (label->name && !system) {
		struct type_set named =
			tracepoints_named(labels->tracepoints, PROBE_SYSTEM, label->name);
		struct type_set probes =
			tracepoints_with_trait(labels->tracepoints, TRACEPOINT_PROBES);

		label->types_if_probe = type_set_common(&named, &probes);
		label->may_be_probe = !type_set_is_empty(&label->types_if_probe);
	}
	label->first_type = type_set_next(&label->types, 0);
	label->has_more_types = type_set_next(&label->types, label->first_type + 1) < TYPES_MAX;
}

static struct scan whole(const char *text)
{
	return (struct scan){ text, text + strlen(text) };
}

static struct known_name *slot_for(struct event_names *labels, struct scan text)
{
	return &labels->known[prefix_cache_slot(text, COUNT_OF(labels->known))];
}

const struct event_name *event_name_named(struct event_names *labels, const char *name)
{
	struct known_name *known = slot_for(labels, whole(name));

	if (!prefix_cache_holds(&known->key, whole(name)) || known->is_perf) {
		prefix_cache_keep(&known->key, whole(name));
		known->is_perf = false;
		describe(labels, NULL, whole(name), &known->label);
	}
	known->label.is_by_name_alone = false;
	return &known->label;
}

/* Takes the name of an event or a function. */
static struct scan take_symbol(struct scan *text)
{
	const char *start = text->at;

	while (text->at < text->end &&
	       (is_digit(*text->at) || *text->at == '_' || *text->at == '.' ||
		((*text->at | 0x20) >= 'a' && (*text->at | 0x20) <= 'z')))
		text->at++;
	return (struct scan){ start, text->at };
}

/* "NAME". The kernel labels a marker with its writer: "NAME+0x1c/0x90 [module] <address>". */
static bool describe_ftrace(struct event_names *labels, struct scan text, struct event_name *label)
{
	struct scan name = take_symbol(&text);

	if (!scan_left(&name) || (scan_left(&text) && !scan_starts(&text, "+0x") &&
				  !scan_starts(&text, " [") && !scan_starts(&text, " <")))
		return false;

	/* Where symbols are hidden, the writer is its address, or 0. */
	bool is_marker = scan_starts(&name, "tracing_mark_write") || scan_is(&name, "0") ||
			 scan_starts(&name, "0x");

	describe(labels, NULL, is_marker ? whole("print") : name, label);
	label->is_bare_marker = is_marker;
	return true;
}

/* As in "cycles:ppp", which has no system. */
static bool are_modifiers(struct scan text)
{
	while (text.at < text.end && *text.at && strchr("ukhIGHpPSDWeb", *text.at))
		text.at++;
	return !scan_left(&text);
}

/* A tracepoint is printed as it was given to perf record: "NAME/call-graph=fp/" or "NAME:k". */
static struct scan without_terms(struct scan name)
{
	struct scan rest = name;

	name.end = memchr(name.at, '/', scan_left(&name)) ?: name.end;
	rest.end = name.end;
	if (scan_find(&rest, ":") && are_modifiers(rest))
		name.end = rest.at - 1;
	return name;
}

/* "SYSTEM:NAME" or "cpu-clock", with or without a period before it. */
static bool describe_perf(struct event_names *labels, struct scan text, struct event_name *label)
{
	struct scan name = scan_back_word(&text), rest = name;
	uint64_t period = 0;

	scan_back_blanks(&text);

	bool has_period = scan_decimal(&text, &period);

	if (scan_left(&text) || !scan_left(&name) || period > INT64_MAX)
		return false;
	if (scan_find(&rest, ":") && !are_modifiers(rest)) {
		describe(labels, scan_intern(labels->names, (struct scan){ name.at, rest.at - 1 }),
			 without_terms(rest), label);
	} else {
		describe(labels, NULL, name, label);
		label->is_cpu_sample = event_is_cpu_sample(label->name);
	}
	label->period = has_period ? (int64_t)period : -1;
	return true;
}

/* Points LINE at the record's fields, written out with their names. */
static const struct event_name *parse_tracer_line(struct event_names *labels, struct scan *line)
{
	const char *name = tracer_line_parse(*line, labels->fields);

	if (!name)
		return NULL;
	*line = whole(labels->fields);
	return event_name_named(labels, name);
}

/* The kernel prints some of its records in ways of their own. */
static const struct event_name *parse_unlabelled(struct event_names *labels, struct scan *line)
{
	struct scan rest = *line, symbol = take_symbol(&rest);
	bool is_exit = scan_starts(&rest, " -> ");
	char name[LABEL_MAX];

	if (scan_is(line, "<stack trace>"))
		return event_name_named(labels, "kernel_stack");
	if (scan_is(line, "<user stack trace>"))
		return event_name_named(labels, "user_stack");
	if (scan_left(&symbol) && scan_holds(rest, " <-"))
		return event_name_named(labels, "function");
	if (!scan_skip(&symbol, "sys_") || scan_left(&symbol) > LABEL_MAX / 2 ||
	    !(is_exit || scan_skip(&rest, "(")))
		return NULL;
	snprintf(name, sizeof(name), "sys_%s_%.*s", is_exit ? "exit" : "enter",
		 (int)scan_left(&symbol), symbol.at);
	describe(labels, NULL, whole(name), &labels->latest);
	*line = rest;
	return &labels->latest;
}

/* The first colon that ends a word. */
static const char *find_colon(const struct scan *line)
{
	struct scan rest = { line->at, line->at + MIN(scan_left(line), LABEL_MAX) };
	const char *colon;

	while ((colon = memchr(rest.at, ':', scan_left(&rest))) && colon + 1 < line->end &&
	       !is_blank(colon[1]))
		rest.at = colon + 1;
	return colon;
}

const struct event_name *event_name_parse(struct event_names *labels, struct scan *line,
					  enum layout layout)
{
	bool is_perf = layout == LAYOUT_PERF || layout == LAYOUT_PERF_NO_CPU;
	struct scan text = *line;

	scan_blanks(&text);
	/* trace-cmd report --ts-diff */
	if (scan_starts(&text, "(+")) {
		scan_word(&text);
		scan_blanks(&text);
	}

	/* Few events have a name that starts like these records, so most lines skip the search. */
	bool may_be_tracers = !is_perf && scan_left(&text) &&
			      (*text.at <= '9' || scan_starts(&text, "timerlat:") ||
			       scan_starts(&text, "osnoise:"));

	if (may_be_tracers) {
		const struct event_name *label = parse_tracer_line(labels, line);

		if (label)
			return label;
	}

	const char *colon = find_colon(&text);

	if (!colon)
		return parse_unlabelled(labels, line);
	text.end = colon;

	struct known_name *known = slot_for(labels, text);

	if (!prefix_cache_holds(&known->key, text) || known->is_perf != is_perf) {
		if (!(is_perf ? describe_perf : describe_ftrace)(labels, text, &known->label))
			return parse_unlabelled(labels, line);
		prefix_cache_keep(&known->key, text);
		known->is_perf = is_perf;
	}
	known->label.is_by_name_alone = !may_be_tracers && text.at == line->at;
	line->at = colon + 1;
	return &known->label;
}
