#include "analyzer/gate/samples.h"

#include "analyzer/gate/statistics.h"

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
