#include "formats/input/dat/sections.h"

#include <inttypes.h>

#include "formats/input/io/resync.h"

#define SECTION_COMPRESSED 1
/* The highest section ID that is plausible. The highest in use is 25. */
#define ID_MAX 63
#define OPTION_HEADER_SIZE 6
#define DONE_OPTION_SIZE (OPTION_HEADER_SIZE + 8)

static struct error *read_header(const struct dat *dat, uint64_t offset, struct section *section)
{
	struct header_reader input = dat_header_reader(dat, offset);

	*section = (struct section){ offset, .id = header_number(&input, 2) };
	section->compressed = header_number(&input, 2) & SECTION_COMPRESSED && dat->compression;
	header_skip(&input, 4);

	uint64_t size = header_number(&input, 8);

	TRY(header_check(&input));
	section->end = input.at + MIN(size, INT64_MAX - input.at);
	return NULL;
}

struct error *section_find(const struct dat *dat, uint64_t offset, unsigned int id,
			   struct section *ret)
{
	struct error *error = read_header(dat, offset, ret);

	if (!error && ret->id != id)
		error = error_new("it is of type %u instead of %u", ret->id, id);
	return error;
}

static struct error *inflate_content(const struct dat *dat, struct content *content)
{
	struct header_reader *input = &content->input;
	uint32_t packed_size = header_number(input, 4), size = header_number(input, 4);
	SCOPED(free) char *packed = header_text(input, packed_size, SECTION_MAX_SIZE);
	struct inflater inflater = { 0 };

	TRY(header_check(input));
	if (size > SECTION_MAX_SIZE)
		return error_new("its %" PRIu32 " bytes pass the limit of %d MiB", size,
				 SECTION_MAX_SIZE >> 20);
	content->inflated = xrealloc(NULL, size, 1);
	*input = (struct header_reader){ .memory = content->inflated,
					 .end = size,
					 .big_endian = input->big_endian };

	struct error *error = inflate_block(&inflater, dat->compression, packed, packed_size,
					    content->inflated, size);

	inflater_deinit(&inflater);
	return error;
}

struct error *section_open(const struct dat *dat, uint64_t offset, unsigned int id,
			   struct content *content)
{
	struct section section;

	TRY(section_find(dat, offset, id, &section));
	/* The content says where it ends, so it does not depend on the header's size. */
	content->input = dat_header_reader(dat, offset + SECTION_HEADER_SIZE);
	return section.compressed ? inflate_content(dat, content) : NULL;
}

/* trace-cmd never compresses options, and always ends them with the one that points to the next. */
static bool starts_options(const void *context, const uint8_t *bytes, uint64_t offset)
{
	const struct dat *dat = context;
	bool big_endian = dat->data.layout.big_endian;
	uint64_t size = load_u64(bytes + 8, big_endian);
	unsigned int first_id = load_u16(bytes + SECTION_HEADER_SIZE, big_endian);
	uint64_t first_size = load_u32(bytes + SECTION_HEADER_SIZE + 2, big_endian);

	if (load_u32(bytes, big_endian) || first_id > ID_MAX || size > SECTION_MAX_SIZE ||
	    size < OPTION_HEADER_SIZE + first_size + (first_id ? DONE_OPTION_SIZE : 0) ||
	    (!first_id && size != DONE_OPTION_SIZE))
		return false;

	struct header_reader last =
		dat_header_reader(dat, offset + SECTION_HEADER_SIZE + size - DONE_OPTION_SIZE);
	bool done = header_number(&last, 2) == OPTION_DONE && header_number(&last, 4) == 8;

	error_destroy(header_check(&last));
	return done;
}

/*
 * Whether a section seems to start at OFFSET. Ring-buffer pages are full of zeros and small
 * numbers, which must not pass for a header.
 */
static bool peek(const struct dat *dat, uint64_t offset, struct section *section)
{
	uint8_t bytes[SECTION_HEADER_SIZE + OPTION_HEADER_SIZE];
	SCOPED(error) struct error *error = read_header(dat, offset, section);

	if (error || section->id > ID_MAX)
		return false;
	/* A data section's size is written last, so a recorder that dies leaves it at 0. */
	if (section->id == OPTION_BUFFER)
		return true;
	if (section->id != OPTION_DONE || section->compressed)
		return section->end > offset + SECTION_HEADER_SIZE;
	error = source_read(&dat->source, offset, bytes, sizeof(bytes));
	return !error && starts_options(dat, bytes, offset);
}

void sections_scan(const struct dat *dat, uint64_t offset, struct sections *sections)
{
	const uint64_t size = dat->source.size;

	while (offset < size && sections->count < SECTIONS_MAX) {
		struct section section, next;
		bool found = peek(dat, offset, &section);
		uint64_t content = offset + SECTION_HEADER_SIZE;

		if (found && (section.end == size || peek(dat, section.end, &next))) {
			offset = section.end;
		} else {
			offset = source_resync(&dat->source, offset + 1, size,
					       SECTION_HEADER_SIZE + OPTION_HEADER_SIZE,
					       starts_options, dat);
			/*
			 * No section follows where this one claims to end. Its size may be wrong,
			 * or the file may be cut.
			 */
			if (found && offset < size && offset >= content &&
			    (section.end > offset || section.end == content))
				section.end = offset;
			else if (found && section.end == content)
				section.end = INT64_MAX;
		}
		if (found)
			*VECTOR_PUSH(sections) = section;
	}
}
