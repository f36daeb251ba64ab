#include "analyzer/gate/metrics.h"

#include "util/text.h"

const char *const machine_fact_names[MACHINE_FACTS] = { "kernel", "architecture", "cpus" };

struct metrics *metrics_create(const struct catalogue *catalogue)
{
	struct metrics *metrics = NEW(struct metrics);

	metrics->catalogue = catalogue;
	metrics->names = names_create();
	metrics_give(metrics, catalogue->window->part, WHOLE_SHARE);
	return metrics;
}

void metrics_destroy(struct metrics *metrics)
{
	names_destroy(metrics->names);
	free(metrics->options.at);
	free(metrics->looked_for.at);
	free(metrics->parts.at);
	free(metrics->readings.at);
	free(metrics->unfinished.at);
	free(metrics->with_unfinished.at);
	notes_clear(&metrics->warnings);
	breakdown_scope_end(&metrics->causes);
	free(metrics);
}

const char *metrics_keep(struct metrics *metrics, const char *text)
{
	const char *kept = names_intern(metrics->names, text, strlen(text));

	return kept ? kept : "";
}

void metrics_add(struct metrics *metrics, struct readings *list, const struct gate_metric *metric,
		 const char *subject, int64_t value)
{
	metrics_learn(metrics, metric);
	*VECTOR_PUSH(list) = (struct reading){ metric, metrics_keep(metrics, subject),
					       MIN(value, QUANTITY_MAX) };
}

void metrics_learn(struct metrics *metrics, const struct gate_metric *metric)
{
	*VECTOR_REACH(&metrics->looked_for, metric->index) = true;
}

void metrics_give(struct metrics *metrics, const struct part *part, int64_t known)
{
	struct coverage *coverage = VECTOR_REACH(&metrics->parts, part->index);

	coverage->known = coverage->is_given ? MIN(coverage->known, known) : known;
	coverage->is_given = true;
}

const char *metrics_option(const struct metrics *metrics, const char *name)
{
	VECTOR_EACH(option, &metrics->options) {
		if (text_equal(option->name, name))
			return option->value;
	}
	return NULL;
}

int reading_compare(const void *a, const void *b)
{
	const struct reading *first = a, *second = b;

	if (first->metric != second->metric)
		return ORDER(first->metric->index, second->metric->index);
	return strcmp(first->subject, second->subject);
}

const struct reading *readings_find(const struct readings *readings,
				    const struct gate_metric *metric, const char *subject)
{
	struct reading wanted = { metric, subject };

	if (!readings->count)
		return NULL;
	return bsearch(&wanted, readings->at, readings->count, sizeof(wanted), reading_compare);
}

/* Whether OTHER has each reading of METRICS that it looked for. */
static bool is_repeated_in(const struct metrics *metrics, const struct metrics *other)
{
	VECTOR_EACH(reading, &metrics->readings) {
		if (metric_is_meta(reading->metric) || !metrics_knows(other, reading->metric))
			continue;

		const struct reading *twin = metrics_find(other, reading->metric, reading->subject);

		if (!twin || twin->value != reading->value)
			return false;
	}
	return true;
}

bool metrics_same_run(const struct metrics *a, const struct metrics *b)
{
	return a->run_id == b->run_id && is_repeated_in(a, b) && is_repeated_in(b, a);
}

bool metrics_has_tables(const struct metrics *metrics)
{
	for (size_t i = 1; i < metrics->parts.count; i++) {
		if (metrics->parts.at[i].is_given)
			return true;
	}
	return false;
}
