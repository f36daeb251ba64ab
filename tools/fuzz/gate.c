/* Metrics files and limits files, and all that the gate does with them. */
#include "analyzer/diff/gate_why.h"
#include "analyzer/gate/history_judge.h"
#include "analyzer/gate/judge.h"
#include "analyzer/gate/metrics_file.h"
#include "analyzer/gate/show.h"
#include "analyzer/report/comparison_page.h"
#include "analyzer/report/history_page.h"
#include "tools/fuzz/harness/harness.h"

#define RUNS_A_SIDE 4

static bool add_run(struct catalogue *catalogue, struct comparison *comparison, enum side side,
		    const char *bytes, size_t size)
{
	struct metrics *metrics = NULL;

	error_destroy(metrics_parse(catalogue, bytes, size, &comparison->warnings, &metrics));
	if (metrics)
		*VECTOR_PUSH(&comparison->runs[side]) = (struct sample){ xstrdup("run"), metrics };
	return metrics;
}

/* What we write of a file has to read back the same, and with no warning. */
static void write_and_read_back(struct catalogue *catalogue, const struct metrics *metrics)
{
	SCOPED(output) struct output *output = NULL;
	SCOPED(metrics) struct metrics *again = NULL;
	struct notes warnings = { 0 };

	require_success(output_open("/dev/null", &output));
	metrics_write(metrics, output);
	require_success(metrics_parse(catalogue, output->buffer, output->at - output->buffer,
				      &warnings, &again));
	REQUIRE(!warnings.count && metrics_same_run(metrics, again));
}

/* Makes the runs differ, so that the test has something to find. */
static void scatter(struct metrics *metrics, int64_t percent)
{
	VECTOR_EACH(reading, &metrics->readings)
		reading->value = metric_scale(reading->value, percent, 100);
	for (size_t i = 0; metrics->causes && i < metrics->causes->splits.count; i++) {
		VECTOR_EACH(subject, &metrics->causes->splits.at[i].subjects) {
			VECTOR_EACH(part, &subject->parts)
				part->amount = metric_scale(
					part->amount,
					part == subject->parts.at ? percent * percent : 10000,
					10000);
		}
	}
}

/* Takes the runs of both sides as two builds. */
static void judge_as_history(struct comparison *comparison, struct policy *policy,
			     struct output *output)
{
	SCOPED(history) struct history history = { .names = (const char *const[]){ "old", "new" } };

	for (enum side side = 0; side < SIDES; side++) {
		*VECTOR_PUSH(&history.builds) = comparison->runs[side];
		comparison->runs[side] = (struct samples){ 0 };
	}
	history_judge(&history, policy);

	SCOPED(showing) struct showing showing = showing_of_history(&history);

	showing.output = output;
	showing.unchanged = true;
	history_why(&(struct loader){ 0 }, &history, &showing.why);
	show_history_table(&showing);
	show_history_markdown(&showing);
	show_history_csv(&showing);
	show_history_json(&showing);
	show_history_junit(&showing);
	show_history_page(&showing);
}

/* A form feed parts the input into a metrics file and a limits file. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *bytes = (const char *)data, *cut = size ? memchr(bytes, '\f', size) : NULL;
	size_t length = cut ? (size_t)(cut - bytes) : size, skip = cut ? length + 1 : 0;
	SCOPED(catalogue) struct catalogue *catalogue = catalogue_create();
	SCOPED(policy) struct policy policy = { catalogue, DEFAULT_MAX_LOST };
	SCOPED(comparison) struct comparison *comparison = comparison_create();
	SCOPED(output) struct output *output = NULL;

	metrics_recognize(bytes, size);
	error_destroy(policy_parse(&policy, bytes + skip, size - skip));
	for (int run = 0; run < SIDES * RUNS_A_SIDE; run++) {
		struct samples *side = &comparison->runs[run / RUNS_A_SIDE];

		if (!add_run(catalogue, comparison, run / RUNS_A_SIDE, bytes, length))
			return 0;
		/* Escapes make it longer, and it has to stay in the output's buffer. */
		if (!run && length < OUTPUT_ROOM / 16)
			write_and_read_back(catalogue, side->at[0].metrics);
		scatter(side->at[side->count - 1].metrics, 100 + run * (int64_t)(size % 16));
	}

	SCOPED(error) struct error *unsettled = policy_settle(&policy);

	if (unsettled)
		return 0;
	comparison_judge(comparison, &policy);
	require_success(output_open("/dev/null", &output));

	SCOPED(showing) struct showing showing = showing_of_comparison(comparison);

	showing.output = output;
	showing.unchanged = true;
	comparison_why(&(struct loader){ 0 }, comparison, &showing.why);
	show_table(&showing);
	show_markdown(&showing);
	show_csv(&showing);
	show_json(&showing);
	show_junit(&showing);
	showing.settings = &(struct settings){ 0 };
	require_success(comparison_page_write(&showing));
	judge_as_history(comparison, &policy, output);
	return 0;
}
