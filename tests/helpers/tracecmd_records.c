/*
 * usage: tracecmd_records TRACE
 * Prints each record that libtracecmd finds, buffer by buffer, as a JSON array: time, CPU, pid,
 * name and fields. A loss has no name. Nothing of our reader is used. Without libtracecmd it exits
 * with 77.
 */
#ifndef HAVE_LIBTRACECMD

int main(void)
{
	return 77;
}

#else

#include <err.h>
#include <sched.h>
#include <string.h>
#include <trace-cmd.h>

#include "tests/helpers/json.h"

static void put_number(struct tep_handle *tep, const struct tep_format_field *field, const char *at)
{
	unsigned long long number = tep_read_number(tep, at, field->size);
	const char *symbol = strcmp(field->name, "func") ? NULL : tep_find_function(tep, number);

	if (symbol)
		put_json_text(symbol, SIZE_MAX);
	else if (field->flags & TEP_FIELD_IS_SIGNED)
		printf("%lld", field->size == 4 ? (int32_t)number : (long long)number);
	else
		printf("%llu", number);
}

static void put_field(struct tep_handle *tep, const struct tep_format_field *field,
		      const struct tep_record *record)
{
	const char *data = record->data, *at = data + field->offset;

	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		unsigned long long place = tep_read_number(tep, at, field->size);

		put_json_text(data + (place & 0xffff), place >> 16);
	} else if (!field->size) {
		put_json_text(at, record->size - field->offset);
	} else if (field->flags & TEP_FIELD_IS_STRING && strstr(field->type, "char")) {
		put_json_text(at, field->size);
	} else if (field->flags & TEP_FIELD_IS_ARRAY) {
		putchar('"');
		for (int i = 0; i < field->size; i++)
			printf("%02x", (unsigned char)at[i]);
		putchar('"');
	} else {
		put_number(tep, field, at);
	}
}

static void put_record(struct tep_handle *tep, struct tep_record *record)
{
	const struct tep_event *event = tep_find_event_by_record(tep, record);

	if (!event)
		errx(1, "a record has no format");
	if (record->missed_events)
		printf("[%llu,%d,null,null,{\"count\":%lld}]\n", record->ts, record->cpu,
		       record->missed_events < 0 ? 0 : record->missed_events);
	printf("[%llu,%d,%d,\"%s\",{", record->ts, record->cpu, tep_data_pid(tep, record),
	       event->name);
	for (struct tep_format_field *field = event->format.fields; field; field = field->next) {
		printf("\"%s\":", field->name);
		put_field(tep, field, record);
		if (field->next)
			putchar(',');
	}
	puts("}]");
}

static void put_instance(struct tracecmd_input *input)
{
	if (!input)
		errx(1, "libtracecmd cannot open an instance");

	struct tep_handle *tep = tracecmd_get_tep(input);
	struct tep_record *record;

	for (int cpu = 0; cpu < tep_get_cpus(tep); cpu++) {
		while ((record = tracecmd_read_data(input, cpu))) {
			put_record(tep, record);
			tracecmd_free_record(record);
		}
	}
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: tracecmd_records TRACE");

	struct tracecmd_input *input = tracecmd_open(argv[1], TRACECMD_FL_LOAD_NO_PLUGINS);

	put_instance(input);
	for (int i = 0; i < tracecmd_buffer_instances(input); i++)
		put_instance(tracecmd_buffer_instance_handle(input, i));
	return 0;
}

#endif
