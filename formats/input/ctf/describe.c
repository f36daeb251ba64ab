#include "formats/input/ctf/trace.h"
#include "formats/input/ctf/worker.h"
#include "util/text.h"

struct environment {
	const char *tracer, *domain, *release, *machine;
	const char *major, *minor, *patch;
};

static const char *take_name(struct cursor *cursor, struct names *names)
{
	struct field_value text = message_take_value(cursor, VALUE_TEXT);

	return names_intern(names, text.bytes, text.number) ?: "";
}

static struct environment take_environment(struct cursor *cursor, struct names *names)
{
	struct environment found = { "", "", "", "", "", "", "" };
	const struct {
		const char *name, **value;
	} entries[] = {
		{ "tracer_name", &found.tracer },     { "domain", &found.domain },
		{ "kernel_release", &found.release }, { "release", &found.release },
		{ "machine", &found.machine },	      { "tracer_major", &found.major },
		{ "tracer_minor", &found.minor },     { "tracer_patchlevel", &found.patch },
	};

	for (uint64_t left = cursor_number(cursor, 8); left && !cursor->overrun; left--) {
		const char *name = take_name(cursor, names), *value = take_name(cursor, names);

		for (size_t i = 0; i < COUNT_OF(entries); i++) {
			if (text_equal(name, entries[i].name))
				*entries[i].value = value;
		}
	}
	return found;
}

static uint64_t version_part(const char *text)
{
	return MIN(strtoull(text, NULL, 10), 999);
}

static struct error *adopt_environment(struct ctf_trace *trace, const struct environment *found)
{
	struct recording *recording = trace->recording;
	bool is_perf = text_equal(found->tracer, "perf");
	/* A trace that does not state its version is taken to be recent. */
	uint64_t version = LTTNG_VERSION(*found->major ? version_part(found->major) : 999,
					 version_part(found->minor), version_part(found->patch));

	if (!is_perf && !text_equal(found->tracer, "lttng-modules") &&
	    !text_equal(found->domain, "kernel"))
		return error_new(
			"it is a CTF trace, but not of the Linux kernel; record with 'lttng "
			"enable-event --kernel'");
	recording->kernel = *found->release ? xstrdup(found->release) : NULL;
	recording->architecture = *found->machine ? xstrdup(found->machine) : NULL;
	recording->clock = is_perf ? NULL : xstrdup("mono");
	recording->clock_shift = CLOCK_SHIFT_UNKNOWN;
	if (is_perf || !*found->major)
		recording->format = xasprintf("CTF%s", is_perf ? ", from perf" : "");
	else
		recording->format = xasprintf("CTF, from LTTng %s.%s.%s", found->major,
					      found->minor, found->patch);
	if (is_perf)
		notes_add(
			&recording->warnings,
			"perf's CTF does not tell whether events were lost, or whether all tasks were recorded; the perf.data that it was made from does");
	trace->dialect = dialect_of(is_perf, version, recording->kernel);
	return NULL;
}

static void take_event(struct ctf_trace *trace, struct cursor *cursor)
{
	struct names *names = trace->recording->names;
	struct ctf_event *event = VECTOR_REACH(&trace->events, trace->events.count);

	event->stream_class = cursor_number(cursor, 8);
	event->name = take_name(cursor, names);

	uint64_t count = cursor_number(cursor, 8);

	for (size_t i = 0; i < MIN(count, CTF_FIELDS_MAX); i++) {
		struct ctf_field *field = VECTOR_REACH(&event->fields, i);

		field->name = take_name(cursor, names);
		field->kind = cursor_number(cursor, 8) % (VALUE_NUMBER_ARRAY + 1);
		field->is_context = cursor_number(cursor, 8);
	}
	dialect_translate(&trace->dialect, event, names);
}

static int by_cpu(const void *left, const void *right)
{
	const struct ctf_stream *a = left, *b = right;

	return ORDER(a->cpu, b->cpu) ?: ORDER(a->stream_class, b->stream_class) ?: ORDER(a->place, b->place);
}

static struct error *take_streams(struct ctf_trace *trace, struct cursor *cursor)
{
	uint64_t count = cursor_number(cursor, 8);
	bool events_name_cpus = false;

	/* Early versions of perf write a single stream. */
	VECTOR_EACH(event, &trace->events)
		events_name_cpus |= event->roles[OWN_CPU] != NO_FIELD;
	if (count > STREAMS_MAX)
		return error_new("its streams pass the limit of %d", STREAMS_MAX);
	for (size_t place = 0; place < count; place++) {
		uint64_t stream_class = cursor_number(cursor, 8), cpu = cursor_number(cursor, 8);

		if (cpu < CPUS_MAX || (cpu == CPU_UNKNOWN && events_name_cpus)) {
			*VECTOR_PUSH(&trace->streams) =
				(struct ctf_stream){ place, stream_class, cpu };
			continue;
		}
		recording_damage(trace->recording, "a stream names no valid CPU, and is left out");
		trace->lacks_streams = true;
	}
	VECTOR_SORT(&trace->streams, by_cpu);
	return NULL;
}

struct error *ctf_describe(const char *directory, struct message *ret)
{
	SCOPED(worker) struct worker worker;

	worker_init(&worker, directory, 0, 1);
	return worker_describe(&worker, ret);
}

struct error *ctf_adopt_description(struct ctf_trace *trace, const struct message *description)
{
	struct cursor cursor = message_cursor(description);
	struct environment environment = take_environment(&cursor, trace->recording->names);
	uint64_t classes = cursor_number(&cursor, 8);

	/* The library tells of a trace only through its streams, of which there may be none. */
	if (classes)
		TRY(adopt_environment(trace, &environment));
	for (; classes && !cursor.overrun; classes--)
		take_event(trace, &cursor);
	return take_streams(trace, &cursor);
}
