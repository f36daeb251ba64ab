#include "formats/input/io/format.h"
#include "formats/input/perf/file.h"
#include "util/number.h"

static bool perf_recognize(const uint8_t *head, size_t size)
{
	return size >= 8 &&
	       (load_u64(head, false) == PERF_MAGIC || load_u64(head, true) == PERF_MAGIC);
}

static struct error *perf_open(const struct source *source, struct recording *recording,
			       void **state)
{
	struct perf_file *file = NEW(struct perf_file);

	*state = file;
	file->recording = recording;
	file->source = *source;
	file->first = file->time_high = TIME_MAX;
	map_init(&file->ids, 1, sizeof(struct perf_id));
	map_init(&file->build_ids, 1, sizeof(const char *));
	map_init(&file->outer_ids, 1, sizeof(int32_t));
	map_init(&file->cgroup_paths, 1, sizeof(const char *));
	recording->clock = xstrdup("perf");
	TRY(perf_read_header(file));
	TRY(perf_scan(file));
	perf_settle_attrs(file);
	recording->has_samples = recording->comms_are_current = true;
	recording->has_contexts = true;
	recording->format = xasprintf("perf.data%s%s", file->piped ? " in pipe mode" : "",
				      file->spool ? ", zstd" : "");
	return NULL;
}

static struct error *perf_read(void *state, const struct request *request)
{
	struct perf_file *file = state;

	file->recording->found.has_unplaced_loss |= file->dropped_by_recorder != 0;
	return perf_merge(file, request);
}

static struct error *perf_may_hold_copies(void *state, unsigned int threads UNUSED, bool *ret)
{
	const struct perf_file *file = state;

	VECTOR_EACH(attr, &file->attrs)
		*ret |= attr->instance != 0;
	return NULL;
}

static void perf_close(void *state)
{
	struct perf_file *file = state;

	if (file->spool)
		spool_destroy(file->spool);
	if (file->schema)
		schema_destroy(file->schema);
	map_deinit(&file->ids);
	map_deinit(&file->build_ids);
	map_deinit(&file->outer_ids);
	map_deinit(&file->cgroup_paths);
	free(file->attrs.at);
	free(file->pieces.at);
	free(file->gaps.at);
	free(file->cpus.at);
	free(file);
}

const struct input_format perf_format = { perf_recognize, perf_open, perf_read, perf_close,
					  perf_may_hold_copies };
