/*
 * Prints what a recording stores beside its events.
 *
 * usage: stored_facts TRACE tgids|energy-model|enabled
 * The first gives a line "PID TGID" for each task, as they are known when the first event comes.
 */
#include <err.h>
#include <stdio.h>

#include "analyzer/engine/trace.h"
#include "util/text.h"

static struct error *put_tgids(void *context, const struct event *events UNUSED,
			       size_t count UNUSED)
{
	struct recording **recording = context;

	if (!*recording)
		return NULL;
	MAP_EACH(int32_t, entry, &(*recording)->tgids) {
		int32_t pid = (int32_t)*map_key(&(*recording)->tgids, entry);

		printf("%d %d\n", pid, recording_tgid(*recording, pid));
	}
	*recording = NULL;
	return NULL;
}

static struct error *put_facts(const char *path, const char *which)
{
	SCOPED(trace) struct trace *trace = NULL;

	TRY(trace_open(path, &(struct settings){ 0 }, &trace));

	struct recording *recording = trace->recording;

	if (text_equal(which, "energy-model")) {
		fputs(recording->energy_model ?: "", stdout);
		return NULL;
	}
	if (text_equal(which, "enabled")) {
		for (unsigned int type = 0; type < recording->tracepoints.count; type++) {
			if (recording_enabled(recording, recording->tracepoints.at[type]))
				puts(recording->tracepoints.at[type]->name);
		}
		return NULL;
	}
	return reader_read(trace->reader, &(struct request){ .wanted = ALL_TYPES,
							     .wants_tgids = true,
							     .threads = 1,
							     .context = &recording,
							     .consume = put_tgids });
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: stored_facts TRACE tgids|energy-model|enabled");

	struct error *error = put_facts(argv[1], argv[2]);

	if (error)
		errx(2, "%s", error->message);
	return 0;
}
