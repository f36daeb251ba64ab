#include "formats/input/dat/v7.h"

#include <inttypes.h>

#include "formats/input/dat/infer.h"
#include "formats/input/dat/options.h"
#include "formats/input/dat/sections.h"
#include "formats/input/dat/table.h"
#include "util/text.h"

#define PLACE_SIZE 20

/* A BUFFER option. It is checked only once all options are known. */
struct buffer_listing {
	size_t instance;
	uint64_t section;
	uint32_t page_size;
	struct dat_table table;
};

struct v7 {
	struct dat *dat;
	struct sections scanned; /* every section that a scan of the file finds */
	uint64_t parts[TRACING_PARTS]; /* offsets; 0 if unknown */
	VECTOR(struct buffer_listing) listings;
	VECTOR(uint64_t) visited; /* the sections of options that were read, and of data */
	uint64_t option_bytes; /* read or inflated so far */
	bool counted; /* the statistics count records */
	bool broken; /* something that the chain should hold is lost */
	bool has_text;
};

static void v7_scope_end(struct v7 *file)
{
	VECTOR_EACH(listing, &file->listings)
		free(listing->table.at);
	free(file->listings.at);
	free(file->scanned.at);
	free(file->visited.at);
}

/* Notes OFFSET as visited. Returns false if it was already, which means that the chain loops. */
static bool visit(struct v7 *file, uint64_t offset)
{
	VECTOR_EACH(visited, &file->visited) {
		if (*visited == offset)
			return false;
	}
	*VECTOR_PUSH(&file->visited) = offset;
	return true;
}

static struct error *take_listing(struct v7 *file, struct cursor data)
{
	struct dat *dat = file->dat;
	struct buffer_listing listing = { .section = cursor_number(&data, 8) };
	const char *name = cursor_string(&data), *clock = cursor_string(&data);

	listing.page_size = cursor_number(&data, 4);

	uint32_t cpus = cursor_number(&data, 4);

	/*
	 * A corrupt option is ignored here. Its data is recovered later, as a section that no
	 * option points to.
	 */
	if (data.overrun || cpus > data.left / PLACE_SIZE)
		return NULL;
	if (cpus > CPUS_MAX)
		return error_new("its %" PRIu32 " CPUs pass the limit of %d", cpus, CPUS_MAX);
	if (file->listings.count == INSTANCES_MAX)
		return error_new("its instances pass the limit of %d", INSTANCES_MAX);
	TRY(dat_instance(dat, name, &listing.instance));
	if (*clock) {
		free(dat->instances.at[listing.instance].clock);
		dat->instances.at[listing.instance].clock = xstrdup(clock);
	}
	while (cpus--) {
		struct dat_place place = { cursor_number(&data, 4) };

		place.offset = cursor_number(&data, 8);
		place.size = cursor_number(&data, 8);
		if (place.size)
			*VECTOR_PUSH(&listing.table) = place;
	}
	*VECTOR_PUSH(&file->listings) = listing;
	return NULL;
}

static struct error *take_option(struct v7 *file, unsigned int id, struct cursor data)
{
	if (id == OPTION_BUFFER)
		TRY(take_listing(file, data));
	if (id == OPTION_BUFFER_TEXT)
		file->has_text = true;
	if (id >= OPTION_FIRST_PART && id < OPTION_FIRST_PART + TRACING_PARTS)
		file->parts[id - OPTION_FIRST_PART] = cursor_number(&data, 8);
	return dat_take_option(file->dat, id, data);
}

static struct error *count_option_bytes(struct v7 *file, uint64_t size)
{
	file->option_bytes += size;
	if (file->option_bytes > SECTION_MAX_SIZE)
		return error_new("its options pass the limit of %d MiB", SECTION_MAX_SIZE >> 20);
	return NULL;
}

/* Sets *OFFSET to the next section of options, or to 0 at the end and after damage. */
static struct error *read_options(struct v7 *file, uint64_t *offset)
{
	uint64_t start = *offset;
	SCOPED(free) struct content content = { 0 };
	struct header_reader *input = &content.input;
	SCOPED(error) struct error *damage = section_open(file->dat, start, OPTION_DONE, &content);

	if (content.inflated)
		TRY(count_option_bytes(file, input->end));
	while (!damage) {
		unsigned int id = header_number(input, 2);
		uint32_t size = header_number(input, 4);
		SCOPED(free) char *bytes = header_text(input, size, SECTION_MAX_SIZE);
		struct cursor data = { (const uint8_t *)bytes, size, input->big_endian };

		damage = header_check(input);
		if (!damage && id == OPTION_DONE && size == 8) {
			*offset = cursor_number(&data, 8);
			return NULL;
		}
		if (!damage && (id == OPTION_DONE || id > UINT8_MAX))
			damage = error_new("they are corrupt");
		if (!damage && !content.inflated)
			TRY(count_option_bytes(file, size));
		if (!damage)
			TRY(take_option(file, id, data));
	}
	dat_survive(file->dat,
		    error_wrap(TAKE(damage), "cannot read the options at offset %#" PRIx64, start),
		    file->visited.count == 1 ? OPTIONS_COST : NULL);
	file->broken = true;
	*offset = 0;
	return NULL;
}

static struct error *read_chain(struct v7 *file, uint64_t offset)
{
	while (offset && visit(file, offset)) {
		if (file->visited.count > SECTIONS_MAX)
			return error_new("its sections pass the limit of %d", SECTIONS_MAX);
		TRY(read_options(file, &offset));
	}
	return NULL;
}

static struct error *read_all_options(struct v7 *file, uint64_t first)
{
	TRY(read_chain(file, first));
	VECTOR_EACH(section, &file->scanned) {
		size_t visited = file->visited.count;

		if (section->id == OPTION_DONE)
			TRY(read_chain(file, section->offset));
		if (file->visited.count > visited && !file->broken)
			recording_damage(file->dat->ring.recording,
					 "nothing points to the options at offset %#" PRIx64,
					 section->offset);
	}
	return NULL;
}

static struct error *read_part(struct v7 *file, enum tracing_part part)
{
	SCOPED(free) struct content content = { 0 };
	unsigned int id = OPTION_FIRST_PART + part;
	uint64_t offset = file->parts[part];
	struct section pointed;
	SCOPED(error) struct error *astray = section_find(file->dat, offset, id, &pointed);

	VECTOR_EACH(section, &file->scanned) {
		if (astray && section->id == id)
			offset = section->offset;
	}
	if (!offset)
		return part == PART_HEADERS ? error_new("it does not describe its pages") : NULL;
	return error_wrap(section_open(file->dat, offset, id, &content)
				  ?: tracing_data_part(&file->dat->data, &content.input, part),
			  "the section at offset %#" PRIx64, offset);
}

static struct error *read_parts(struct v7 *file)
{
	static const char *const costs[TRACING_PARTS] = {
		[PART_FTRACE_FORMATS] = "markers and function calls cannot be read",
		[PART_EVENT_FORMATS] = "events without a format cannot be read",
		[PART_SYMBOLS] = "addresses stand in for symbols",
		[PART_PRINTK] = "the text of trace_printk() is lost",
		[PART_COMMS] = "tasks have only the names that events give them",
	};
	struct error *error = read_part(file, PART_HEADERS);

	if (error)
		TRY(dat_guess_layout(file->dat, error));
	for (enum tracing_part part = PART_HEADERS + 1; part < TRACING_PARTS; part++)
		dat_survive(file->dat, read_part(file, part), costs[part]);
	return NULL;
}

/*
 * The part of the file that SECTION's pages take. It ends before the data of the next instance,
 * even if the section's size is wrong.
 */
static struct dat_region region_of(const struct v7 *file, const struct section *section)
{
	struct dat_region region = { section->offset + SECTION_HEADER_SIZE, section->end,
				     section->compressed, file->dat->data.layout.page_size };

	VECTOR_EACH(listing, &file->listings) {
		if (listing->table.count && listing->section > section->offset &&
		    listing->section < listing->table.at->offset &&
		    listing->table.at->offset < region.end)
			region.end = MIN(region.end, listing->section);
	}
	return region;
}

/*
 * The section that holds a listing's data. If either the listing or the section's header is
 * damaged, the other one still tells where the data is.
 */
static struct section find_data(const struct v7 *file, const struct buffer_listing *listing)
{
	const struct dat *dat = file->dat;
	const struct dat_place *first = listing->table.at;
	struct section found = { MIN(listing->section, INT64_MAX), INT64_MAX, OPTION_BUFFER,
				 dat->compression };

	VECTOR_EACH(section, &file->scanned) {
		if (section->id != OPTION_BUFFER)
			continue;
		if (section->offset == listing->section ||
		    (first && first->offset > section->offset &&
		     first->offset < region_of(file, section).end)) {
			found = *section;
			break;
		}
	}
	VECTOR_EACH(section, &file->scanned) {
		if (section->offset > found.offset) {
			found.end = section->offset;
			break;
		}
	}
	return found;
}

static struct error *adopt_listing(struct v7 *file, struct buffer_listing *listing)
{
	struct dat *dat = file->dat;
	struct section section = find_data(file, listing);
	struct dat_region region = region_of(file, &section);

	/* An instance with no data may have no section either. */
	if (!listing->table.count) {
		dat->instances.at[listing->instance].located |=
			!dat_data_starts(dat, &region, region_align(&region, region.start));
		return NULL;
	}
	if (!visit(file, section.offset) || dat->instances.at[listing->instance].located) {
		recording_damage(dat->ring.recording,
				 "two tables of CPUs claim the instance at offset %#" PRIx64,
				 section.offset);
		return NULL;
	}
	if (is_page_size(listing->page_size))
		region.page_size = listing->page_size;
	else
		recording_damage(dat->ring.recording, "the size of its pages is corrupt, and is "
						      "taken from header_page");
	return dat_adopt_table(dat, listing->instance, &region, &listing->table);
}

/*
 * Whether the instance at INDEX still lacks its data. Recovered sections go to such instances in
 * order, because the statistics list instances in the order of their data.
 */
static bool is_awaited(const struct v7 *file, size_t index)
{
	const struct dat_instance *instance = &file->dat->instances.at[index];

	return !instance->located && (!file->counted || dat_counts_records(instance));
}

static struct error *recover_section(struct v7 *file, const struct section *section)
{
	struct dat *dat = file->dat;
	struct dat_region region = region_of(file, section);
	size_t instance = 0;

	if (!file->broken)
		recording_damage(dat->ring.recording,
				 "the data at offset %#" PRIx64 " has no table of CPUs",
				 section->offset);
	file->broken = true;
	while (instance < dat->instances.count && !is_awaited(file, instance))
		instance++;
	if (instance == dat->instances.count)
		TRY(dat_nameless_instance(dat, section->offset, &instance));
	return dat_infer_buffers(dat, instance, &region);
}

static bool holds_data(const struct v7 *file, const struct section *section)
{
	struct dat_region region = region_of(file, section);

	return section->id == OPTION_BUFFER && region_align(&region, region.start) < region.end;
}

static struct error *locate_buffers(struct v7 *file)
{
	struct dat *dat = file->dat;

	VECTOR_EACH(instance, &dat->instances)
		file->counted |= dat_counts_records(instance);
	VECTOR_EACH(listing, &file->listings)
		TRY(adopt_listing(file, listing));
	VECTOR_EACH(section, &file->scanned) {
		if (holds_data(file, section) && visit(file, section->offset))
			TRY(recover_section(file, section));
	}
	for (size_t i = 0; file->broken && i < dat->instances.count; i++) {
		if (is_awaited(file, i))
			TRY(dat_lose_instance(dat, i));
	}
	return NULL;
}

static struct error *read_compression(struct dat *dat, struct header_reader *input)
{
	char name[64], version[64];

	header_string(input, name, sizeof(name));
	header_string(input, version, sizeof(version));
	TRY(error_wrap(header_check(input), "cannot read its header"));
	if (text_equal(name, "zstd")) {
		dat->compression = COMPRESSION_ZSTD;
	} else if (text_equal(name, "zlib")) {
		dat->compression = COMPRESSION_ZLIB;
	} else if (!text_equal(name, "none")) {

		return error_new("its compression '%s' is not zstd, zlib or none", name);
	}
	return NULL;
}

struct error *dat_read_v7(struct dat *dat, struct header_reader *input)
{
	SCOPED(v7) struct v7 file = { dat };

	TRY(read_compression(dat, input));

	uint64_t first_options = header_number(input, 8);

	TRY(error_wrap(header_check(input), "cannot read its header"));
	sections_scan(dat, input->at, &file.scanned);
	TRY(read_all_options(&file, first_options));
	TRY(read_parts(&file));
	TRY(locate_buffers(&file));
	if (file.has_text && !dat->ring.buffers.count)
		return error_new(LATENCY_REFUSAL);
	if (!file.broken && file.scanned.count &&
	    file.scanned.at[file.scanned.count - 1].end > dat->source.size)
		recording_damage(dat->ring.recording,
				 "it ends early, at byte %" PRIu64
				 ", though after all of its events",
				 dat->source.size);
	return NULL;
}
