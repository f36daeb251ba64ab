/* Perfetto's protobuf traces, as Android records them. */
#include "formats/input/io/format.h"
#include "formats/input/perfetto/file.h"

static struct error *open_file(const struct source *source, struct recording *recording,
			       void **state)
{
	struct perfetto_file *file = *state = NEW(struct perfetto_file);

	file->source = *source;
	file->recording = recording;
	return perfetto_scan(file);
}

static struct error *read_file(void *state, const struct request *request)
{
	return perfetto_read(state, request);
}

static void close_file(void *state)
{
	struct perfetto_file *file = state;

	VECTOR_EACH(writer, &file->writers)
		free(writer->symbols.at);
	VECTOR_EACH(index, &file->lanes) {
		free(index->blocks.at);
		free(index->tail.at);
	}
	free(file->writers.at);
	free(file->lanes.at);
	free(file->symbol_tables.at);
	free(file->clock_lags.at);
	free(file->cpus.at);
	store_deinit(&file->store);
	free(file);
}

const struct input_format perfetto_format = { perfetto_recognize, open_file, read_file,
					      close_file };
