#include "formats/input/tracing_data.h"

#include "util/text.h"

struct error *tracing_data_start(struct tracing_data *data, struct intake *intake)
{
	char magic[sizeof(TRACING_MAGIC) - 1];

	intake_bytes(intake, magic, sizeof(magic));
	intake_string(intake, data->version, sizeof(data->version));

	uint64_t order = intake_number(intake, 1);

	/* The size of a long and of a page in the recorder's process: the kernel's may differ. */
	intake_skip(intake, 1 + 4);
	TRY(error_wrap(intake_check(intake), "cannot read its header"));
	if (memcmp(magic, TRACING_MAGIC, sizeof(magic)) != 0 || order > 1)
		return error_new("its header is corrupt");
	intake->big_endian = data->layout.big_endian = order;
	return NULL;
}

static struct error *read_headers(struct tracing_data *data, struct intake *intake)
{
	char name[16];

	intake_string(intake, name, sizeof(name));

	SCOPED(free) char *text = intake_text(intake, intake_number(intake, 8), FORMAT_MAX_SIZE);

	/* header_event has been the same since before any of the events that we read. */
	intake_string(intake, name, sizeof(name));
	intake_skip(intake, intake_number(intake, 8));
	TRY(intake_check(intake));
	TRY(page_layout_parse(text, strlen(text), &data->layout));
	if (!data->schema)
		data->schema = schema_create(data->layout.big_endian, data->layout.long_size);
	return NULL;
}

static void read_formats(struct tracing_data *data, struct intake *intake)
{
	for (uint64_t left = intake_number(intake, 4); left && !intake->error; left--) {
		SCOPED(free)
		char *text = intake_text(intake, intake_number(intake, 8), FORMAT_MAX_SIZE);

		if (!schema_add_format(data->schema, text, strlen(text)) && *text)
			recording_damage(data->recording, "an event's format has no name or ID");
	}
}

static void read_systems(struct tracing_data *data, struct intake *intake)
{
	char system[256];

	for (uint64_t left = intake_number(intake, 4); left && !intake->error; left--) {
		intake_string(intake, system, sizeof(system));
		read_formats(data, intake);
	}
}

static char *read_text(struct intake *intake, size_t size_of_size)
{
	return intake_text(intake, intake_number(intake, size_of_size), SECTION_MAX_SIZE);
}

static struct error *read_part(struct tracing_data *data, struct intake *intake,
			       enum tracing_part part)
{
	if (part == PART_HEADERS)
		return read_headers(data, intake);
	if (part == PART_FTRACE_FORMATS) {
		read_formats(data, intake);
	} else if (part == PART_EVENT_FORMATS) {
		read_systems(data, intake);
	} else if (part == PART_SYMBOLS) {
		schema_set_symbols(data->schema, read_text(intake, 4));
	} else if (part == PART_PRINTK) {
		schema_set_printk_formats(data->schema, read_text(intake, 4));
	} else {
		SCOPED(free) char *comms = read_text(intake, 8);

		recording_load_comms(data->recording, comms, strlen(comms));
	}
	return intake_check(intake);
}

struct error *tracing_data_part(struct tracing_data *data, struct intake *intake,
				enum tracing_part part)
{
	static const char *const names[TRACING_PARTS] = {
		"page header", "ftrace formats", "event formats",
		"symbols",     "printk formats", "task names",
	};

	return error_wrap(read_part(data, intake, part), "cannot read its %s", names[part]);
}

struct error *tracing_data_parts(struct tracing_data *data, struct intake *intake)
{
	enum tracing_part end = text_equal(data->version, "0.5") ? PART_COMMS : TRACING_PARTS;

	for (enum tracing_part part = PART_HEADERS; part < end; part++)
		TRY(tracing_data_part(data, intake, part));
	return NULL;
}
