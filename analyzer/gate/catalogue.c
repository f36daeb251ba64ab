#include "analyzer/gate/catalogue.h"

#include "analyzer/gate/quantity.h"
#include "analyzer/tables/registry.h"

#define USER_NAME_MAX 64

const struct part *catalogue_part(const struct catalogue *catalogue, const char *name)
{
	VECTOR_EACH(part, &catalogue->parts) {
		if (text_equal(part->name, name))
			return part;
	}
	return NULL;
}

/* The metric is of the part with the name PART, which is ANALYSIS's if it is new. */
static const struct gate_metric *add(struct catalogue *catalogue, const char *part,
				     const struct analysis *analysis, struct gate_metric metric)
{
	struct part new_part = { part, analysis, catalogue->parts.count };

	if (!catalogue_part(catalogue, part))
		*VECTOR_PUSH(&catalogue->parts) = new_part;
	metric.part = catalogue_part(catalogue, part);
	metric.index = catalogue->metrics.count;
	*VECTOR_PUSH(&catalogue->metrics) = metric;
	return &catalogue->metrics.at[metric.index];
}

static void add_table(struct catalogue *catalogue, const struct analysis *analysis)
{
	const struct metric_set *set = analysis->metrics;

	for (const struct metric *metric = set->metrics; metric->name; metric++) {
		bool of_tasks = text_equal(metric->by ?: set->by, "comm");

		add(catalogue, metric->part ?: analysis->name, analysis,
		    (struct gate_metric){ metric->name, metric->help, metric->dimension,
					  metric->floor,
					  metric->traits | (of_tasks ? METRIC_OF_TASKS : 0),
					  .declared = metric });
	}
}

static int by_rank(const void *a, const void *b)
{
	const struct analysis *first = *(const struct analysis *const *)a,
			      *second = *(const struct analysis *const *)b;

	return ORDER(first->metrics->rank, second->metrics->rank)
		       ?: strcmp(first->name, second->name);
}

struct catalogue *catalogue_create(void)
{
	struct catalogue *catalogue = NEW(struct catalogue);
	SCOPED(free) VECTOR(const struct analysis *) tables = { 0 };
	size_t most = 2 + USER_METRICS_MAX;

	for (const struct analysis *const *analysis = analyses; *analysis; analysis++) {
		if (!(*analysis)->metrics)
			continue;
		*VECTOR_PUSH(&tables) = *analysis;
		for (const struct metric *metric = (*analysis)->metrics->metrics; metric->name;
		     metric++)
			most++;
	}
	VECTOR_RESERVE(&catalogue->metrics, most);
	VECTOR_RESERVE(&catalogue->parts, most);
	catalogue->window =
		add(catalogue, "meta", NULL,
		    (struct gate_metric){ "meta.window", "the length of the run", DIMENSION_TIME });
	catalogue->lost =
		add(catalogue, "meta", NULL,
		    (struct gate_metric){ "meta.lost", "the share of it in which events were lost",
					  DIMENSION_SHARE });
	VECTOR_SORT(&tables, by_rank);
	VECTOR_EACH(table, &tables)
		add_table(catalogue, *table);
	return catalogue;
}

void catalogue_destroy(struct catalogue *catalogue)
{
	VECTOR_EACH(metric, &catalogue->metrics) {
		if (metric->definition) {
			free((char *)metric->name);
			free((char *)metric->definition);
		}
	}
	free(catalogue->metrics.at);
	free(catalogue->parts.at);
	free(catalogue);
}

const struct gate_metric *catalogue_lookup(const struct catalogue *catalogue, const char *name)
{
	VECTOR_EACH(metric, &catalogue->metrics) {
		if (text_equal(metric->name, name))
			return metric;
	}
	return NULL;
}

struct error *catalogue_find(const struct catalogue *catalogue, const char *name,
			     const struct gate_metric **ret)
{
	SCOPED(free) struct text list = { 0 };

	*ret = catalogue_lookup(catalogue, name);
	if (*ret)
		return NULL;
	VECTOR_EACH(metric, &catalogue->metrics)
		text_list(&list, "%s", metric->name);
	return error_new("'%s' is not a metric; they are %s", name, list.at);
}

struct error *catalogue_define(struct catalogue *catalogue, const char *name,
			       const char *definition, enum dimension dimension,
			       const struct gate_metric **ret)
{
	/* Such a name needs no quoting or escaping in any format. */
	static const char allowed[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
	SCOPED(free) char *full_name = xasprintf(USER_PREFIX "%s", name);

	if (!*name || name[strspn(name, allowed)] || strlen(name) > USER_NAME_MAX)
		return error_new(
			"'%s' cannot name a metric: use up to %d letters, digits, '_', '-' and '.'",
			name, USER_NAME_MAX);
	*ret = catalogue_lookup(catalogue, full_name);
	if (*ret && text_equal((*ret)->definition, definition) && (*ret)->dimension == dimension)
		return NULL;
	if (*ret)
		return error_new(
			"%s is '%s' here, but '%s' elsewhere: give a changed metric a new name",
			full_name, definition, (*ret)->definition);
	if (catalogue->user_count++ == USER_METRICS_MAX)
		return error_new("the limit is %d metrics of your own", USER_METRICS_MAX);

	const char *kept_name = TAKE(full_name), *kept = xstrdup(definition);
	unsigned int traits = METRIC_GATED | (dimension_is_per_second(dimension) ? METRIC_SUM : 0);

	*ret = add(
		catalogue, kept_name, NULL,
		(struct gate_metric){ kept_name, kept, dimension, 0, traits, .definition = kept });
	return NULL;
}
