#include "formats/input/dat/v6.h"

#include <inttypes.h>

#include "formats/input/dat/infer.h"
#include "formats/input/dat/options.h"
#include "formats/input/dat/table.h"
#include "formats/input/io/resync.h"
#include "util/text.h"

#define LABEL_SIZE 10
#define OPTIONS_LABEL "options  "
#define TABLE_LABEL "flyrecord"
#define LATENCY_LABEL "latency  "
#define CLOCK_LIST_MAX 4096

struct cpu_table {
	size_t instance;
	uint64_t offset; /* of its label */
};

struct cpu_tables {
	struct cpu_table *at;
	size_t count, capacity;
};

static bool is_label(const void *label, const uint8_t *bytes, uint64_t offset UNUSED)
{
	return memcmp(bytes, label, LABEL_SIZE) == 0;
}

/* The offset of the next LABEL, or the file's size if there is none before END. */
static uint64_t find_label(const struct dat *dat, const char *label, uint64_t start, uint64_t end)
{
	uint64_t found = source_resync(&dat->source, start, end, LABEL_SIZE, is_label, label);

	return found == end ? dat->source.size : found;
}

static bool has_label(const struct dat *dat, const char *label, uint64_t offset)
{
	return offset < dat->source.size &&
	       find_label(dat, label, offset, offset + LABEL_SIZE) == offset;
}

static bool has_any_label(const struct dat *dat, uint64_t offset)
{
	return has_label(dat, OPTIONS_LABEL, offset) || has_label(dat, TABLE_LABEL, offset) ||
	       has_label(dat, LATENCY_LABEL, offset);
}

/*
 * Leaves INPUT at the count of CPUs. One wrong size in the description misplaces all that follows,
 * so after an error this searches for the next label.
 */
static struct error *read_description(struct dat *dat, struct header_reader *input)
{
	uint64_t start = input->at;
	struct error *error = tracing_data_parts(&dat->data, input);

	if (!error && has_any_label(dat, input->at + 4))
		return NULL;

	uint64_t table = find_label(dat, TABLE_LABEL, start, dat->source.size);
	uint64_t label = MIN(find_label(dat, OPTIONS_LABEL, start, table), table);

	if (!error)
		error = error_new("there is no table of CPUs at offset %#" PRIx64, input->at + 4);
	if (label == dat->source.size || !dat->data.schema)
		return error;
	dat_survive(dat, error, "the rest of its description is lost");
	input->at = label - 4;
	return NULL;
}

static struct error *take_option(struct dat *dat, unsigned int id, struct cursor data,
				 struct cpu_tables *tables)
{
	struct cpu_table table;

	if (id != OPTION_BUFFER)
		return dat_take_option(dat, id, data);
	table.offset = cursor_number(&data, 8);
	TRY(dat_instance(dat, cursor_string(&data), &table.instance));
	if (tables->count == INSTANCES_MAX)
		return error_new("its instances pass the limit of %d", INSTANCES_MAX);
	*VECTOR_PUSH(tables) = table;
	return NULL;
}

/* Leaves INPUT at the top instance's label or, if that is lost, where it should be. */
static struct error *read_options(struct dat *dat, struct header_reader *input,
				  struct cpu_tables *tables)
{
	uint64_t start = input->at += LABEL_SIZE;

	for (unsigned int id; (id = header_number(input, 2)) != OPTION_DONE;) {
		uint32_t size = header_number(input, 4);
		SCOPED(free) char *bytes = header_text(input, size, SECTION_MAX_SIZE);
		struct cursor data = { (const uint8_t *)bytes, size, input->big_endian };

		if (!input->error)
			TRY(take_option(dat, id, data, tables));
	}
	error_destroy(header_check(input));
	if (has_any_label(dat, input->at))
		return NULL;

	uint64_t label = find_label(dat, TABLE_LABEL, start, dat->source.size);

	recording_damage(dat->ring.recording,
			 "the options at offset %#" PRIx64 " do not lead to the table of CPUs; %s",
			 start, OPTIONS_COST);
	VECTOR_EACH(table, tables) {
		if (table->offset == label)
			label = dat->source.size;
	}
	if (label < dat->source.size)
		input->at = label;
	return NULL;
}

static void read_clock(struct dat *dat, struct header_reader *input, size_t instance)
{
	char **clock = &dat->instances.at[instance].clock;
	SCOPED(free) char *list = header_text(input, header_number(input, 8), CLOCK_LIST_MAX);

	/* Some old writers announce the list and leave it out. */
	error_destroy(header_check(input));
	if (strchr(list, '[')) {
		free(*clock);
		*clock = TAKE(list);
	}
}

/* The instance's data reaches up to END. */
static struct error *read_cpu_table(struct dat *dat, struct header_reader *input, size_t instance,
				    uint64_t end)
{
	struct dat_region region = { input->at, end, .page_size = dat->data.layout.page_size };
	SCOPED(free) struct dat_table table = { 0 };

	if (has_label(dat, LATENCY_LABEL, input->at))
		return error_new(LATENCY_REFUSAL);
	if (!has_label(dat, TABLE_LABEL, input->at))
		return dat_infer_buffers(dat, instance, &region);
	header_skip(input, LABEL_SIZE);
	for (uint32_t cpu = 0; cpu < dat->cpus; cpu++) {
		struct dat_place place = { cpu, header_number(input, 8) };

		place.size = header_number(input, 8);
		if (place.size)
			*VECTOR_PUSH(&table) = place;
	}
	if (dat_survive(dat, error_wrap(header_check(input), "cannot read a table of CPUs"), NULL))
		return dat_infer_buffers(dat, instance, &region);
	region.start = input->at;
	if (dat->lists_clocks)
		read_clock(dat, input, instance);
	/* A clock list that straddles a page's boundary must not pass for pages. */
	if (dat->instances.at[instance].clock && input->at - region.start > 8)
		region.start = input->at;
	return dat_adopt_table(dat, instance, &region, &table);
}

/* Where the next table after OFFSET is. The last instance has no bound, so that it can be cut. */
static uint64_t find_region_end(const struct dat *dat, const struct cpu_tables *tables,
				uint64_t offset)
{
	uint64_t end = INT64_MAX;

	VECTOR_EACH(table, tables) {
		if (table->offset > offset && table->offset < end &&
		    has_label(dat, TABLE_LABEL, table->offset))
			end = table->offset;
	}
	return end;
}

static struct error *read_table_at(struct dat *dat, const struct cpu_tables *tables,
				   struct cpu_table table)
{
	struct header_reader input = dat_header_reader(dat, table.offset);

	return read_cpu_table(dat, &input, table.instance,
			      find_region_end(dat, tables, table.offset));
}

/* Finds the instances whose options are lost. Each follows the data of the one before it. */
static struct error *read_unlisted(struct dat *dat, struct cpu_tables *tables, uint64_t offset)
{
	struct cpu_table table = { 1, offset };

	if (!has_label(dat, TABLE_LABEL, offset))
		return NULL;
	VECTOR_EACH(listed, tables) {
		if (listed->offset == offset)
			return NULL;
	}
	recording_damage(dat->ring.recording, "nothing points to the instance at offset %#" PRIx64,
			 offset);
	while (table.instance < dat->instances.count && dat->instances.at[table.instance].located)
		table.instance++;
	if (table.instance == dat->instances.count)
		TRY(dat_nameless_instance(dat, offset, &table.instance));
	*VECTOR_PUSH(tables) = table;
	return read_table_at(dat, tables, table);
}

static struct error *read_instances(struct dat *dat, struct cpu_tables *tables)
{
	VECTOR_EACH(table, tables) {
		const char *name = dat->instances.at[table->instance].name;

		if (!dat->instances.at[table->instance].located &&
		    has_label(dat, TABLE_LABEL, table->offset))
			TRY(read_table_at(dat, tables, *table));
		else
			recording_damage(dat->ring.recording,
					 "the instance '%s' is not at offset %#" PRIx64, name,
					 table->offset);
	}
	for (size_t i = 0; i < dat->ring.buffers.count; i++)
		TRY(read_unlisted(dat, tables,
				  dat->ring.buffers.at[i].offset + dat->ring.buffers.at[i].size));
	VECTOR_EACH(table, tables) {
		if (!dat->instances.at[table->instance].located)
			TRY(dat_lose_instance(dat, table->instance));
	}
	return NULL;
}

struct error *dat_read_v6(struct dat *dat, struct header_reader *input)
{
	SCOPED(free) struct cpu_tables tables = { 0 };

	TRY(read_description(dat, input));

	uint32_t cpus = header_number(input, 4);

	TRY(header_check(input));
	if (has_label(dat, OPTIONS_LABEL, input->at))
		TRY(read_options(dat, input, &tables));
	if (cpus > CPUS_MAX)
		return error_new("its %" PRIu32 " CPUs pass the limit of %d", cpus, CPUS_MAX);
	dat->cpus = cpus;
	TRY(read_table_at(dat, &tables, (struct cpu_table){ 0, input->at }));
	return read_instances(dat, &tables);
}
