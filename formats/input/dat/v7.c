/* Version 7: sections, each perhaps compressed, which a chain of option sections points to. */
#include "formats/input/dat/dat.h"

#include <inttypes.h>

#include "util/text.h"

#define SECTION_COMPRESSED 1

struct section {
	uint8_t *bytes;
	struct intake intake; /* reads the content */
};

static struct error *inflate_section(struct dat *dat, struct section *section)
{
	struct intake *intake = &section->intake;
	uint32_t packed_size = intake_number(intake, 4), size = intake_number(intake, 4);
	SCOPED(free) char *packed = intake_text(intake, packed_size, SECTION_MAX_SIZE);
	struct inflater inflater = { 0 };

	TRY(intake_check(intake));
	if (size > SECTION_MAX_SIZE)
		return error_new("its %" PRIu32 " bytes pass the limit of %d MiB", size,
				 SECTION_MAX_SIZE >> 20);
	section->bytes = xrealloc(NULL, size, 1);
	*intake = (struct intake){ .memory = section->bytes,
				   .end = size,
				   .big_endian = intake->big_endian };

	struct error *error = inflate_block(&inflater, dat->compression, packed, packed_size,
					    section->bytes, size);

	inflater_deinit(&inflater);
	return error;
}

/* Leaves INTAKE at the content, and says whether that is compressed. */
static struct error *read_section_header(struct dat *dat, uint64_t offset, unsigned int id,
					 struct intake *intake, bool *compressed)
{
	*intake = (struct intake){ &dat->source, .at = offset, .end = dat->source.size,
				   .big_endian = dat->data.layout.big_endian };

	unsigned int found_id = intake_number(intake, 2);

	*compressed = intake_number(intake, 2) & SECTION_COMPRESSED && dat->compression;
	intake_skip(intake, 4);

	uint64_t size = intake_number(intake, 8);

	TRY(intake_check(intake));
	if (found_id != id)
		return error_new("it is of type %u instead of %u", found_id, id);
	intake->end = intake->at + MIN(size, intake->end - intake->at);
	return NULL;
}

static struct error *open_section(struct dat *dat, uint64_t offset, unsigned int id,
				  struct section *section)
{
	bool compressed;
	struct error *error = read_section_header(dat, offset, id, &section->intake, &compressed);

	if (!error && compressed)
		error = inflate_section(dat, section);
	return error_wrap(error, "cannot read the section at offset %#" PRIx64, offset);
}

static struct error *read_chunk_count(struct dat *dat, struct ring_buffer *buffer)
{
	uint8_t count[4];

	TRY(source_read(&dat->source, buffer->offset, count, sizeof(count)));
	buffer->compression = dat->compression;
	buffer->chunks = load_u32(count, dat->data.layout.big_endian);
	buffer->offset += sizeof(count);
	return NULL;
}

static struct error *take_buffer(struct dat *dat, struct cursor data)
{
	uint64_t offset = cursor_number(&data, 8);
	const char *name = cursor_string(&data), *clock = cursor_string(&data);
	uint32_t page_size = cursor_number(&data, 4), cpus = cursor_number(&data, 4);
	struct intake intake;
	size_t instance;
	bool compressed;

	if (data.overrun || cpus > data.left / 20)
		return error_new("its table of CPUs is corrupt");
	if (!cpus)
		return NULL;
	TRY(dat_instance(dat, name, &instance));
	TRY(read_section_header(dat, offset, OPTION_BUFFER, &intake, &compressed));
	if (*clock) {
		free(dat->instances.at[instance].clock);
		dat->instances.at[instance].clock = xstrdup(clock);
	}
	while (cpus--) {
		struct ring_buffer buffer = { cursor_number(&data, 4), instance, dat->source,
					      .page_size = page_size };

		buffer.offset = cursor_number(&data, 8);
		buffer.size = cursor_number(&data, 8);
		if (!buffer.size)
			continue;
		if (compressed)
			TRY(read_chunk_count(dat, &buffer));
		*VECTOR_PUSH(&dat->ring.buffers) = buffer;
	}
	return NULL;
}

/* Sets *OFFSET to the next section of options, or 0. */
static struct error *read_options(struct dat *dat, uint64_t *offset, uint64_t *part_offsets)
{
	SCOPED(free) struct section section = { 0 };

	TRY(open_section(dat, *offset, OPTION_DONE, &section));
	for (;;) {
		unsigned int id = intake_number(&section.intake, 2);
		uint32_t size = intake_number(&section.intake, 4);
		SCOPED(free) char *bytes = intake_text(&section.intake, size, SECTION_MAX_SIZE);
		struct cursor data = { (const uint8_t *)bytes, size, section.intake.big_endian };

		TRY(error_wrap(intake_check(&section.intake), "cannot read its options"));
		if (id == OPTION_DONE) {
			*offset = cursor_number(&data, 8);
			return NULL;
		}
		if (id == OPTION_BUFFER_TEXT)
			return error_new(LATENCY_REFUSAL);
		if (id == OPTION_BUFFER)
			TRY(take_buffer(dat, data));
		else if (id >= OPTION_FIRST_PART && id < OPTION_FIRST_PART + TRACING_PARTS)
			part_offsets[id - OPTION_FIRST_PART] = cursor_number(&data, 8);
		else
			TRY(dat_take_option(dat, id, data));
	}
}

static struct error *read_compression(struct dat *dat, struct intake *intake)
{
	char name[64], version[64];

	intake_string(intake, name, sizeof(name));
	intake_string(intake, version, sizeof(version));
	TRY(error_wrap(intake_check(intake), "cannot read its header"));
	if (text_equal(name, "zstd"))
		dat->compression = COMPRESSION_ZSTD;
	else if (text_equal(name, "zlib"))
		dat->compression = COMPRESSION_ZLIB;
	else if (!text_equal(name, "none"))
		return error_new("its compression '%s' is not zstd, zlib or none", name);
	return NULL;
}

struct error *dat_read_v7(struct dat *dat, struct intake *intake)
{
	uint64_t part_offsets[TRACING_PARTS] = { 0 };

	TRY(read_compression(dat, intake));

	uint64_t offset = intake_number(intake, 8);

	TRY(error_wrap(intake_check(intake), "cannot read its header"));
	while (offset) {
		uint64_t previous = offset;

		TRY(read_options(dat, &offset, part_offsets));
		if (offset && offset <= previous)
			return error_new("its chain of options runs backwards");
	}
	if (!part_offsets[PART_HEADERS])
		return error_new("it does not describe its pages");
	for (enum tracing_part part = PART_HEADERS; part < TRACING_PARTS; part++) {
		SCOPED(free) struct section section = { 0 };

		if (!part_offsets[part])
			continue;
		TRY(open_section(dat, part_offsets[part], OPTION_FIRST_PART + part, &section));
		TRY(tracing_data_part(&dat->data, &section.intake, part));
	}
	return NULL;
}
