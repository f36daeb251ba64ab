/*
 * Prints the CPU samples that the machine hands out, as lines of TIME, CPU, PID, SYMBOL,
 * USER_SYMBOL and CALLCHAIN with tabs between them.
 *
 * usage: sample_slices TRACE [KALLSYMS [SYMFS]]
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include "analyzer/engine/run.h"
#include "analyzer/machine/samples.h"

static void put_sample(void *state UNUSED, const struct slice *slice)
{
	printf("%" PRId64 "\t%u\t%d\t%s\t%s\t%s\n", slice->start, slice->cpu, slice->task.pid,
	       slice->sample.symbol ?: "", slice->sample.user_symbol ?: "",
	       slice->sample.callchain ?: "");
}

static void start(void *state UNUSED, const struct context *context UNUSED)
{
}

static const struct analysis printer = {
	.name = "samples",
	.keys = (const struct key[]){ { "cpu", KEY_NUMBER }, { NULL } },
	.measures = (const struct measure[]){ { "count", MEASURE_POINT }, { NULL } },
	.default_keys = "cpu",
	.default_values = "count",
	.events = (const struct subscription[]){ { SAMPLES(put_sample) }, { NULL } },
	.state_size = 1,
	.start = start,
};

static struct error *put_samples(const char *path, const struct settings *settings)
{
	SCOPED(query) struct query *query = NULL;
	SCOPED(results) struct results *results = NULL;

	TRY(query_create(&printer, &(struct query_text){ 0 }, &query));
	return run_trace(path, (struct pass_plan){ NULL, settings, &query, 1 }, &results);
}

int main(int argc, char **argv)
{
	SCOPED(settings) struct settings settings;

	settings_init(&settings);
	if (argc < 2 || argc > 4)
		errx(2, "usage: sample_slices TRACE [KALLSYMS [SYMFS]]");
	settings.kallsyms = argc > 2 ? argv[2] : NULL;
	settings.symfs = argc > 3 ? argv[3] : NULL;

	struct error *error = put_samples(argv[1], &settings);

	if (error)
		errx(2, "%s", error->message);
	return 0;
}
