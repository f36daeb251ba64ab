/*
 * usage: our_events TRACE THREADS
 * Prints each event that our reader gives as a JSON array: time, CPU, pid, name, then its fields.
 */
#include <err.h>
#include <inttypes.h>

#include "analyzer/engine/trace.h"
#include "tests/helpers/json.h"

static void put_text(const char *text)
{
	putchar(',');
	put_json_text(text, SIZE_MAX);
}

static void put_field(const struct event *event, const struct field_declaration *field)
{
	uint64_t value = field_load(event, field);

	if (field->type >= FIELD_TEXT && field->type <= FIELD_UUID)
		put_text((const char *)(uintptr_t)value);
	else
		printf(field->type == FIELD_INT ? ",%" PRId64 : ",%" PRIu64, value);
}

static void put_members(const struct tracepoint *tracepoint, const struct event *event)
{
	switch (event->type) {
	case EVENT_GAP:
		printf("\"gap\",%" PRId64, event->gap.end);
		break;
	case EVENT_RECORD:
		printf("\"record\",\"%s\"", event->record.name);
		break;
	case EVENT_CPU_SAMPLE:
		printf("\"cpu sample\"");
		break;
	case EVENT_STACK:
		printf("\"stack\"");
		put_text(event->stack.frames);
		break;
	case EVENT_FREQUENCY_MARKER:
		printf("\"sample\",%u,%u", event->frequency.cpu, event->frequency.khz);
		break;
	case EVENT_SPAN_MARKER:
		printf("\"%c\"", event->span.phase);
		if (event->span.phase != 'E')
			put_text(event->span.name);
		if (event->span.phase == 'S' || event->span.phase == 'F')
			printf(",%" PRId64, event->span.cookie);
		break;
	default:
		printf("\"%s\"", tracepoint->name);
		for (const struct field_declaration *field = tracepoint->fields;
		     field && field->name; field++)
			put_field(event, field);
	}
}

static struct error *put_events(void *context, const struct event *events, size_t count)
{
	const struct tracepoints *tracepoints = context;

	for (const struct event *event = events; event < events + count; event++) {
		printf("[%" PRId64 ",%u,%d,", event->time, event->cpu, event->pid);
		put_members(tracepoints->at[event->type], event);
		puts("]");
	}
	return NULL;
}

static struct error *read_trace(const char *path, unsigned int threads)
{
	SCOPED(trace) struct trace *trace = NULL;

	TRY(trace_open(path, &(struct settings){ 0 }, &trace));

	struct recording *recording = trace->recording;

	TRY(reader_read(trace->reader, &(struct request){ .wanted = ALL_TYPES,
							  .threads = threads,
							  .context = &recording->tracepoints,
							  .consume = put_events }));
	return recording->damaged ? error_new("damaged: %s", recording->warnings.at[0]) : NULL;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: our_events TRACE THREADS");

	struct error *error = read_trace(argv[1], strtoul(argv[2], NULL, 10));

	if (error)
		errx(2, "%s", error->message);
	return 0;
}
