/* Version 6: the description, the options, then a table of where each CPU's pages are. */
#include "formats/input/dat/dat.h"

#include <inttypes.h>

#include "util/text.h"

#define LABEL_SIZE 10
#define CLOCK_LIST_MAX 4096

struct cpu_table {
	size_t instance;
	uint64_t offset; /* of its label */
};

struct cpu_tables {
	struct cpu_table *at;
	size_t count, capacity;
};

static struct error *read_options(struct dat *dat, struct intake *intake, struct cpu_tables *tables)
{
	for (unsigned int id; (id = intake_number(intake, 2)) != OPTION_DONE;) {
		uint32_t size = intake_number(intake, 4);
		SCOPED(free) char *bytes = intake_text(intake, size, SECTION_MAX_SIZE);
		struct cursor data = { (const uint8_t *)bytes, size, intake->big_endian };

		TRY(intake_check(intake));
		if (id == OPTION_BUFFER) {
			struct cpu_table *table = VECTOR_PUSH(tables);

			table->offset = cursor_number(&data, 8);
			TRY(dat_instance(dat, cursor_string(&data), &table->instance));
		} else {
			TRY(dat_take_option(dat, id, data));
		}
	}
	return intake_check(intake);
}

static struct error *read_cpu_table(struct dat *dat, struct intake *intake, size_t instance,
				    uint32_t cpus)
{
	char label[LABEL_SIZE];

	intake_string(intake, label, sizeof(label));
	TRY(intake_check(intake));
	if (text_after(label, "latency"))
		return error_new(LATENCY_REFUSAL);
	if (!text_equal(label, "flyrecord"))
		return error_new("there is no table of CPUs before byte %" PRIu64, intake->at);
	if (dat->ring.buffers.count + cpus > BUFFERS_MAX)
		return error_new("its buffers pass the limit of %d", BUFFERS_MAX);
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		struct ring_buffer buffer = { cpu, instance, dat->source,
					      .page_size = dat->data.layout.page_size };

		buffer.offset = intake_number(intake, 8);
		buffer.size = intake_number(intake, 8);
		if (buffer.size)
			*VECTOR_PUSH(&dat->ring.buffers) = buffer;
	}
	TRY(intake_check(intake));
	if (dat->lists_clocks) {
		char **clock = &dat->instances.at[instance].clock;
		SCOPED(free)
		char *list = intake_text(intake, intake_number(intake, 8), CLOCK_LIST_MAX);

		/* Some old writers announce the list and leave it out. */
		error_destroy(intake_check(intake));
		if (strchr(list, '[')) {
			free(*clock);
			*clock = TAKE(list);
		}
	}
	return NULL;
}

struct error *dat_read_v6(struct dat *dat, struct intake *intake)
{
	SCOPED(free) struct cpu_tables tables = { 0 };
	char label[LABEL_SIZE];

	TRY(tracing_data_parts(&dat->data, intake));

	uint32_t cpus = intake_number(intake, 4);
	uint64_t label_offset = intake->at;

	intake_string(intake, label, sizeof(label));
	TRY(error_wrap(intake_check(intake), "cannot read its header"));
	if (cpus > CPUS_MAX)
		return error_new("its %" PRIu32 " CPUs pass the limit of %d", cpus, CPUS_MAX);
	if (text_after(label, "options"))
		TRY(error_wrap(read_options(dat, intake, &tables), "cannot read its options"));
	else
		intake->at = label_offset;
	TRY(read_cpu_table(dat, intake, 0, cpus));
	VECTOR_EACH(table, &tables) {
		intake->at = table->offset;
		TRY(error_wrap(read_cpu_table(dat, intake, table->instance, cpus),
			       "cannot read the instance '%s'",
			       dat->instances.at[table->instance].name));
	}
	return NULL;
}
