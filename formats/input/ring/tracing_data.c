#include "formats/input/ring/tracing_data.h"

#include "util/text.h"

struct error *tracing_data_start(struct tracing_data *data, struct header_reader *input)
{
	char magic[sizeof(TRACING_MAGIC) - 1];

	header_bytes(input, magic, sizeof(magic));
	header_string(input, data->version, sizeof(data->version));

	uint64_t order = header_number(input, 1);

	/* The size of a long and of a page in the recorder's process: the kernel's may differ. */
	header_skip(input, 1 + 4);
	TRY(error_wrap(header_check(input), "cannot read its header"));
	if (memcmp(magic, TRACING_MAGIC, sizeof(magic)) != 0 || order > 1)
		return error_new("its header is corrupt");
	input->big_endian = data->layout.big_endian = order;
	return NULL;
}

static struct error *read_headers(struct tracing_data *data, struct header_reader *input)
{
	char name[16];

	header_string(input, name, sizeof(name));

	SCOPED(free) char *text = header_text(input, header_number(input, 8), FORMAT_MAX_SIZE);

	/* header_event has been the same since before any of the events that we read. */
	header_string(input, name, sizeof(name));
	header_skip(input, header_number(input, 8));
	TRY(header_check(input));
	TRY(page_layout_parse(text, strlen(text), &data->layout));
	if (!data->schema)
		data->schema = schema_create(data->layout.big_endian, data->layout.long_size);
	return NULL;
}

static void read_formats(struct tracing_data *data, struct header_reader *input, const char *system)
{
	for (uint64_t left = header_number(input, 4); left && !input->error; left--) {
		SCOPED(free)
		char *text = header_text(input, header_number(input, 8), FORMAT_MAX_SIZE);

		if (!schema_add_format(data->schema, system, text, strlen(text)) && *text)
			recording_damage(data->recording, "an event's format has no name or ID");
	}
}

static void read_systems(struct tracing_data *data, struct header_reader *input)
{
	char system[256];

	for (uint64_t left = header_number(input, 4); left && !input->error; left--) {
		header_string(input, system, sizeof(system));
		read_formats(data, input, system);
	}
}

static char *read_text(struct header_reader *input, size_t size_of_size)
{
	return header_text(input, header_number(input, size_of_size), SECTION_MAX_SIZE);
}

static struct error *read_part(struct tracing_data *data, struct header_reader *input,
			       enum tracing_part part)
{
	if (part == PART_HEADERS)
		return read_headers(data, input);
	if (part == PART_FTRACE_FORMATS) {
		read_formats(data, input, "ftrace");
	} else if (part == PART_EVENT_FORMATS) {
		read_systems(data, input);
	} else if (part == PART_SYMBOLS) {
		schema_set_symbols(data->schema, read_text(input, 4));
	} else if (part == PART_PRINTK) {
		schema_set_printk_formats(data->schema, read_text(input, 4));
	} else {
		SCOPED(free) char *comms = read_text(input, 8);

		recording_load_comms(data->recording, comms, strlen(comms));
	}
	return header_check(input);
}

struct error *tracing_data_part(struct tracing_data *data, struct header_reader *input,
				enum tracing_part part)
{
	static const char *const names[TRACING_PARTS] = {
		"page header", "ftrace formats", "event formats",
		"symbols",     "printk formats", "task names",
	};

	return error_wrap(read_part(data, input, part), "cannot read its %s", names[part]);
}

struct error *tracing_data_parts(struct tracing_data *data, struct header_reader *input)
{
	enum tracing_part end = text_equal(data->version, "0.5") ? PART_COMMS : TRACING_PARTS;

	for (enum tracing_part part = PART_HEADERS; part < end; part++)
		TRY(tracing_data_part(data, input, part));
	return NULL;
}
