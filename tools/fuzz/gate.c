/* Metrics files and limits files, and all that the gate does with them. */
#include "analyzer/gate/judge.h"
#include "analyzer/gate/show.h"
#include "tools/fuzz/harness/harness.h"

#define RUNS_A_SIDE 4

static void must(struct error *error)
{
	if (error)
		abort();
}

static bool add_run(struct comparison *comparison, enum side side, const char *bytes, size_t size)
{
	struct metrics *metrics = NULL;

	error_destroy(metrics_parse(bytes, size, &comparison->warnings, &metrics));
	if (metrics)
		*VECTOR_PUSH(&comparison->runs[side]) = (struct sample){ xstrdup("run"), metrics };
	return metrics;
}

/* What we write of a file has to read back the same, and with no warning. */
static void write_and_read_back(const struct metrics *metrics)
{
	SCOPED(output) struct output *output = NULL;
	SCOPED(metrics) struct metrics *again = NULL;
	struct notes warnings = { 0 };

	must(output_open("/dev/null", &output));
	metrics_write(metrics, output);
	must(metrics_parse(output->buffer, output->at - output->buffer, &warnings, &again));
	if (warnings.count || !metrics_same_run(metrics, again))
		abort();
}

/* Makes the runs differ, so that the test has something to find. */
static void scatter(struct metrics *metrics, int64_t percent)
{
	VECTOR_EACH(reading, &metrics->readings)
		reading->value = MIN(reading->value * percent / 100, QUANTITY_MAX);
}

/* A form feed parts the input into a metrics file and a limits file. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *bytes = (const char *)data, *cut = size ? memchr(bytes, '\f', size) : NULL;
	size_t length = cut ? (size_t)(cut - bytes) : size, skip = cut ? length + 1 : 0;
	SCOPED(rules) struct rules rules = { 0 };
	SCOPED(comparison) struct comparison *comparison = comparison_create();
	SCOPED(output) struct output *output = NULL;

	metrics_recognize(bytes, size);
	error_destroy(rules_parse(&rules, bytes + skip, size - skip));
	for (int run = 0; run < SIDES * RUNS_A_SIDE; run++) {
		struct samples *side = &comparison->runs[run / RUNS_A_SIDE];

		if (!add_run(comparison, run / RUNS_A_SIDE, bytes, length))
			return 0;
		/* Escapes make it longer, and it has to stay in the output's buffer. */
		if (!run && length < OUTPUT_ROOM / 16)
			write_and_read_back(side->at[0].metrics);
		scatter(side->at[side->count - 1].metrics, 100 + run * (int64_t)(size % 16));
	}
	comparison_judge(comparison, &(struct policy){ rules, DEFAULT_MAX_LOST });
	must(output_open("/dev/null", &output));

	struct showing showing = { comparison, output, true };

	show_table(&showing);
	show_markdown(&showing);
	show_csv(&showing);
	show_json(&showing);
	show_junit(&showing);
	return 0;
}
