#include "analyzer/gate/samples.h"

#include "analyzer/gate/statistics.h"

/* A long history may have a new kernel in every build. */
#define CHANGES_NAMED_MAX 5

void samples_clear(struct samples *samples)
{
	VECTOR_EACH(sample, samples) {
		free(sample->name);
		metrics_destroy(sample->metrics);
	}
	free(samples->at);
	*samples = (struct samples){ 0 };
}

bool samples_know(const struct samples *samples, const struct gate_metric *metric)
{
	VECTOR_EACH(sample, samples) {
		if (metrics_knows(sample->metrics, metric))
			return true;
	}
	return false;
}

/* Both are in order, so one merge gives their union. */
static void merge_rows(struct readings *rows, const struct readings *more)
{
	struct readings merged = { 0 };
	size_t next = 0;

	VECTOR_EACH(reading, more) {
		while (next < rows->count && reading_compare(&rows->at[next], reading) < 0)
			*VECTOR_PUSH(&merged) = rows->at[next++];
		next += next < rows->count && !reading_compare(&rows->at[next], reading);
		*VECTOR_PUSH(&merged) = *reading;
	}
	while (next < rows->count)
		*VECTOR_PUSH(&merged) = rows->at[next++];
	free(rows->at);
	*rows = merged;
}

struct readings samples_list_rows(const struct samples *groups, size_t count)
{
	struct readings rows = { 0 };

	for (size_t i = 0; i < count; i++) {
		VECTOR_EACH(sample, &groups[i])
			merge_rows(&rows, &sample->metrics->readings);
	}
	return rows;
}

void samples_list_unfinished(const struct samples *runs, struct readings *rows)
{
	VECTOR_EACH(sample, runs) {
		if (sample->metrics->unfinished.count)
			merge_rows(rows, &sample->metrics->unfinished);
	}
}

int64_t sample_value(const struct sample *run, const struct gate_metric *metric,
		     const char *subject)
{
	const struct reading *reading = metrics_find(run->metrics, metric, subject);

	if (reading)
		return reading->value;
	return metric->traits & METRIC_SUM && metrics_measures(run->metrics, metric) ? 0 : NO_VALUE;
}

char *runs_describe_window(const struct run_groups *groups)
{
	static const char *const bounds[] = { "from", "to", "length" };
	const struct metrics *newest = groups->at[groups->count - 1].at->metrics;
	int64_t shortest = INT64_MAX, longest = 0;
	struct text text = { 0 };

	for (size_t i = 0; i < COUNT_OF(bounds); i++) {
		const char *value = metrics_option(newest, bounds[i]);

		if (value)
			text_printf(&text, "%s--%s %s", text.count ? " " : "", bounds[i], value);
	}
	if (!text.count)
		text_printf(&text, "the whole recording");
	for (size_t i = 0; i < groups->count; i++) {
		VECTOR_EACH(run, &groups->at[i]) {
			shortest = MIN(shortest, metrics_window(run->metrics));
			longest = MAX(longest, metrics_window(run->metrics));
		}
	}
	text_printf(&text, ", %s", duration_text(shortest).at);
	if (!text_equal(duration_text(shortest).at, duration_text(longest).at))
		text_printf(&text, " to %s", duration_text(longest).at);
	text_printf(&text, " long");
	return text.at;
}

/* Runs that do not tell FACT are passed over. */
static void warn_of_fact(const struct run_groups *groups, enum machine_fact fact,
			 struct notes *warnings)
{
	static const char *const nouns[MACHINE_FACTS] = { "kernel", "architecture",
							  "number of CPUs" };
	SCOPED(free) struct text changes = { 0 };
	const char *last = NULL;
	size_t count = 0;

	for (size_t i = 0; i < groups->count; i++) {
		bool starts_group = true;

		VECTOR_EACH(run, &groups->at[i]) {
			const char *value = run->metrics->machine[fact];

			if (!value)
				continue;
			if ((!last || !text_equal(value, last)) && count++ <= CHANGES_NAMED_MAX)
				text_printf(&changes, "%s%s in '%s'", last ? ", then " : "", value,
					    starts_group ? groups->names[i] : run->name);
			starts_group = false;
			last = value;
		}
	}
	if (count > 1)
		notes_add(warnings, "the runs' machines differ: the %s is %s%s", nouns[fact],
			  changes.at, count > CHANGES_NAMED_MAX + 1 ? ", and so on" : "");
}

void runs_warn_of_machines(const struct run_groups *groups, struct notes *warnings)
{
	for (enum machine_fact fact = 0; fact < MACHINE_FACTS; fact++)
		warn_of_fact(groups, fact, warnings);
}
