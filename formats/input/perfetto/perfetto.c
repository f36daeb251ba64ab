/* Perfetto's protobuf traces, as Android records them. */
#include "formats/input/io/format.h"
#include "formats/input/perfetto/file.h"
#include "formats/input/perfetto/layer_join.h"
#include "formats/input/perfetto/samples.h"

static void clear_file(struct perfetto_file *file)
{
	VECTOR_EACH(writer, &file->writers)
		free(writer->symbols.at);
	VECTOR_EACH(index, &file->lanes)
		index_deinit(index);
	samplers_deinit(file);
	free(file->writers.at);
	free(file->lanes.at);
	free(file->symbol_tables.at);
	free(file->clock_lags.at);
	free(file->cpus.at);
	store_deinit(&file->store);
}

static struct error *open_file(const struct source *source, struct recording *recording,
			       void **state)
{
	struct perfetto_file *file = *state = NEW(struct perfetto_file);
	uint64_t guest = 0;

	*file = (struct perfetto_file){ *source, recording };
	TRY(perfetto_scan(file, &guest));
	if (!guest)
		return NULL;
	/* What the host has told of its own kernel and tasks does not hold for the guest. */
	clear_file(file);
	free(TAKE(recording->kernel));
	free(TAKE(recording->architecture));
	map_clear(&recording->saved_comms);
	map_clear(&recording->tgids);
	*file = (struct perfetto_file){ *source, recording, .machine = guest };
	return perfetto_scan(file, &guest);
}

/* The recording has been described already, so the second scan describes a scratch one. */
static struct error *scan_with_callstacks(struct perfetto_file *file)
{
	SCOPED(recording) struct recording *scratch = recording_create();
	struct recording *recording = file->recording;
	struct perfetto_file again = { file->source, scratch, .machine = file->machine,
				       .has_callstacks = true };
	struct names *own_names = scratch->names;
	uint64_t guest = 0;

	scratch->names = recording->names;

	struct error *error = perfetto_scan(&again, &guest);

	scratch->names = own_names;
	clear_file(error ? &again : file);
	if (!error)
		*file = again;
	file->recording = recording;
	return error;
}

static struct error *read_file(void *state, const struct request *request)
{
	struct perfetto_file *file = state;

	if (file->samplers.count && !file->has_callstacks &&
	    (request_wants(request, EVENT_CPU_SAMPLE) || request_wants(request, EVENT_RECORD_END)))
		TRY(scan_with_callstacks(file));

	SCOPED(layer_join) struct layer_join join;

	layer_join_init(&join, file->recording, request);
	return perfetto_read(file, file->has_layers ? &join.request : request);
}

static void close_file(void *state)
{
	clear_file(state);
	free(state);
}

const struct input_format perfetto_format = { perfetto_recognize, open_file, read_file,
					      close_file };
