/* The header of a perf.data in file mode, and the sections that it points to. */
#include <inttypes.h>

#include "formats/input/perf/metadata.h"

#define LOADED_MAX_SIZE (32 << 20)
#define SECTION_ENTRY_SIZE 16

struct section {
	uint64_t offset, size;
};

static struct section take_section(struct cursor *cursor)
{
	uint64_t offset = cursor_number(cursor, 8);

	return (struct section){ offset, cursor_number(cursor, 8) };
}

static bool in_file(const struct perf_file *file, struct section section)
{
	return section.offset <= file->source.size &&
	       section.size <= file->source.size - section.offset;
}

/* Points CURSOR at a copy of SECTION, which the caller frees through *BYTES. */
static struct error *load_section(const struct perf_file *file, struct section section,
				  uint8_t **bytes, struct cursor *cursor)
{
	if (!in_file(file, section))
		return error_new("the file ends early");
	if (section.size > LOADED_MAX_SIZE)
		return error_new("it is larger than %d MiB, which is the limit",
				 LOADED_MAX_SIZE >> 20);
	*bytes = xcalloc(1, section.size);
	*cursor = (struct cursor){ *bytes, section.size, file->big_endian };
	return source_read(&file->source, section.offset, *bytes, section.size);
}

static struct error *read_attrs(struct perf_file *file, struct section section, uint64_t entry_size)
{
	SCOPED(free) uint8_t *bytes = NULL;
	struct cursor entries = { 0 };

	if (entry_size < ATTR_MIN_SIZE + SECTION_ENTRY_SIZE || section.size % entry_size)
		return error_new("its size makes no sense");
	TRY(load_section(file, section, &bytes, &entries));
	while (entries.left) {
		size_t size = entry_size - SECTION_ENTRY_SIZE;
		struct cursor attr = { cursor_take(&entries, size), size, file->big_endian }, ids;
		SCOPED(free) uint8_t *id_bytes = NULL;

		TRY(load_section(file, take_section(&entries), &id_bytes, &ids));
		TRY(perf_add_attr(file, &attr, &ids));
	}
	return NULL;
}

static bool bit_is_set(const uint8_t *bitmap, unsigned int bit, size_t word_size, bool big_endian)
{
	size_t word_bits = 8 * word_size;
	uint64_t word = load_unsigned(bitmap + bit / word_bits * word_size, word_size, big_endian);

	return word >> bit % word_bits & 1;
}

/* The bitmap is of longs, whose size is not stated. Every perf sets the host name's bit. */
static bool has_feature(const struct perf_file *file, const uint8_t *bitmap, unsigned int feature)
{
	bool narrow = !bit_is_set(bitmap, FEATURE_HOSTNAME, 8, file->big_endian) &&
		      bit_is_set(bitmap, FEATURE_HOSTNAME, 4, file->big_endian);

	return bit_is_set(bitmap, feature, narrow ? 4 : 8, file->big_endian);
}

static struct error *read_feature(struct perf_file *file, unsigned int feature, uint64_t entry_at)
{
	uint8_t entry[SECTION_ENTRY_SIZE];
	SCOPED(free) uint8_t *bytes = NULL;
	struct cursor cursor = { entry, sizeof(entry), file->big_endian };

	TRY(source_read(&file->source, entry_at, entry, sizeof(entry)));

	struct section section = take_section(&cursor);

	if (feature == FEATURE_TRACING_DATA)
		perf_read_tracing_data(file, &file->source, section.offset, section.size);
	if (!in_file(file, section))
		return error_new("the file ends early");
	if (!perf_feature_matters(feature))
		return NULL;
	TRY(load_section(file, section, &bytes, &cursor));
	perf_read_feature(file, feature, &cursor);
	return cursor.overrun ? error_new("a section is too short for its content") : NULL;
}

static void read_features(struct perf_file *file, const uint8_t *bitmap)
{
	uint64_t entry_at = file->data_end;

	for (unsigned int feature = 0; feature < FEATURE_BITS; feature++) {
		if (!has_feature(file, bitmap, feature))
			continue;

		SCOPED(error) struct error *error = read_feature(file, feature, entry_at);

		if (error)
			recording_damage(file->recording,
					 "the description that follows the records, from offset "
					 "%" PRIu64 ", cannot all be read: %s",
					 file->data_end, error->message);
		entry_at += SECTION_ENTRY_SIZE;
	}
}

static struct error *read_file_header(struct perf_file *file)
{
	uint8_t header[FILE_HEADER_SIZE];
	struct cursor cursor = { header, sizeof(header), file->big_endian };

	TRY(error_wrap(source_read(&file->source, 0, header, sizeof(header)),
		       "cannot read its header"));
	cursor_take(&cursor, PIPE_HEADER_SIZE);

	uint64_t entry_size = cursor_number(&cursor, 8);
	struct section attrs = take_section(&cursor);
	struct section data = take_section(&cursor);
	const uint8_t *bitmap = cursor.at + SECTION_ENTRY_SIZE;

	if (has_feature(file, bitmap, FEATURE_DIR_FORMAT))
		return error_new("it is one part of a recording by 'perf record --threads': "
				 "give the text of 'perf script --ns -i FOLDER' instead");
	TRY(error_wrap(read_attrs(file, attrs, entry_size), "cannot read its list of events"));
	file->data_start = MIN(data.offset, file->source.size);
	file->data_cut = !data.size || !in_file(file, data);
	file->data_end = file->data_cut ? file->source.size : data.offset + data.size;
	if (!data.size)
		recording_damage(file->recording,
				 "perf record did not finish this file, so its end is missing");
	else if (file->data_cut)
		recording_damage(file->recording,
				 "the file is cut at offset %" PRIu64 ", among its records",
				 file->source.size);
	else
		read_features(file, bitmap);
	return NULL;
}

struct error *perf_read_header(struct perf_file *file)
{
	uint8_t header[PIPE_HEADER_SIZE];

	TRY(error_wrap(source_read(&file->source, 0, header, sizeof(header)),
		       "cannot read its header"));
	file->big_endian = load_u64(header, true) == PERF_MAGIC;

	uint64_t size = load_u64(header + 8, file->big_endian);

	if (size >= FILE_HEADER_SIZE)
		return read_file_header(file);
	if (size != PIPE_HEADER_SIZE)
		return error_new("its perf.data header has the impossible size %" PRIu64, size);
	file->piped = true;
	file->data_start = PIPE_HEADER_SIZE;
	file->data_end = file->source.size;
	return NULL;
}
