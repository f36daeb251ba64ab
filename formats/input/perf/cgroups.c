#include "formats/input/perf/cgroups.h"

#include "util/text.h"

void perf_note_cgroup(struct perf_file *file, struct cursor *body)
{
	uint64_t id = cursor_number(body, 8);
	const char *text = cursor_string(body);
	bool is_repeated;

	if (body->overrun)
		return;

	const char *path =
		*text == '/' ? names_intern(file->recording->names, text, strlen(text)) : NULL;
	const char **known = map_claim(&file->cgroup_paths, MAP_KEY(id), &is_repeated);

	*known = is_repeated && *known != path ? NULL : path;
}

bool perf_sample_cgroup(const struct perf_file *file, const struct perf_record *record,
			const struct perf_attr *attr, const char **path)
{
	uint64_t fields = attr->sample_fields;
	/* The fields before it vary in size, so it is found from the end. */
	size_t distance =
		8 + 8 * !!(fields & SAMPLE_DATA_PAGE_SIZE) + 8 * !!(fields & SAMPLE_CODE_PAGE_SIZE);

	/* A sample of --off-cpu is about another task than the one that wrote it. */
	if (!(fields & SAMPLE_CGROUP) || fields & SAMPLE_AUX || fields >= SAMPLE_FIRST_UNKNOWN ||
	    record->body.left < distance || perf_is_off_cpu(attr))
		return false;
	/* A thread that moves itself logs that from its new cgroup, as if it had gone there unseen.
	 */
	if (text_equal(attr->name ?: "", cgroup_attach_task.name))
		return false;

	uint64_t id = load_u64(record->body.at + record->body.left - distance, file->big_endian);
	const char *const *known = map_find(&file->cgroup_paths, MAP_KEY(id));

	*path = known ? *known : NULL;
	return true;
}
