#include "formats/input/perf/build_ids.h"

#include "formats/input/programs/program.h"

void perf_read_build_id(struct perf_file *file, struct cursor body)
{
	struct names *names = file->recording->names;

	cursor_take(&body, 4); /* the machine */

	/* A shorter id is filled up with zeros. Its size may follow. */
	const uint8_t *bytes = cursor_take(&body, BUILD_ID_SIZE + 4);
	const char *path = cursor_string(&body);
	const char *id = body.overrun ? NULL : build_id_intern(names, bytes, BUILD_ID_SIZE);

	if (!id)
		return;

	const char **listed = map_insert(
		&file->build_ids, MAP_KEY((uintptr_t)names_intern(names, path, strlen(path))));

	*listed = *listed && *listed != id ? several_build_ids : id;
}

void perf_read_build_ids(struct perf_file *file, struct cursor section)
{
	while (section.left >= RECORD_HEADER_SIZE) {
		size_t size = load_u16(section.at + 6, section.big_endian);
		struct cursor record = { cursor_take(&section, size), size, section.big_endian };

		if (!record.at || !cursor_take(&record, RECORD_HEADER_SIZE))
			return;
		perf_read_build_id(file, record);
	}
}

const char *perf_build_id(const struct perf_file *file, const char *path)
{
	const char **listed = map_find(&file->build_ids, MAP_KEY((uintptr_t)path));

	return listed ? *listed : NULL;
}
