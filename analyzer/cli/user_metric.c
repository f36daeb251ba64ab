/* A user's own metric is a table's command line, so it is read by that table's own parser. */
#include "analyzer/cli/gate.h"
#include "analyzer/cli/table_command.h"
#include "analyzer/gate/definition.h"
#include "analyzer/tables/registry.h"

struct user_metric {
	const struct gate_metric *metric;
	struct definition definition; /* the options point into its words */
	struct table_options options;
};

static void user_metric_destroy(struct user_metric *user)
{
	table_options_scope_end(&user->options);
	definition_scope_end(&user->definition);
	free(user);
}

DEFINE_SCOPED(user_metric)

void user_metrics_release(struct gate_job *job)
{
	VECTOR_EACH(user, &job->user_metrics)
		user_metric_destroy(*user);
	free(job->user_metrics.at);
}

static struct error *find_table(const char *name, const struct analysis **ret)
{
	SCOPED(free) struct text valid = { 0 };

	*ret = analysis_find(name);
	if (*ret)
		return NULL;
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		text_list(&valid, "%s", (*analysis)->name);
	return error_new("'%s' is not a table; they are %s", name, valid.at);
}

static struct error *parse_options(struct user_metric *user)
{
	const struct table_options *options = &user->options;
	SCOPED(free) VECTOR(char *) arguments = { 0 };
	static char total[] = "--total";
	const struct analysis *analysis;

	TRY(find_table(user->definition.words.at[0], &analysis));
	VECTOR_EACH(word, &user->definition.words) {
		if (text_equal(*word, "--help") || text_equal(*word, "-h"))
			return error_new("for the table's options, see 'ftally %s --help'",
					 analysis->name);
		*VECTOR_PUSH(&arguments) = word == user->definition.words.at ? total : *word;
	}
	TRY(table_options_parse(&user->options, analysis, (int)arguments.count, arguments.at));
	if (options->output || options->traces.count > 1 ||
	    !text_equal(options->traces.at[0], DEFAULT_TRACE))
		return error_new(
			"a metric names no trace and no output; an option's value that has a "
			"space needs quotes");
	if (options->query->shape != SHAPE_TOTAL || options->query->value_count != 1)
		return error_new("a metric is one value of the table: choose it with --values");
	return NULL;
}

/* Sums and counts become rates, so that runs of different lengths compare. */
static enum dimension dimension_of(const struct value *value)
{
	if (value->statistic == STAT_PERCENT)
		return DIMENSION_SHARE;
	if (value->statistic == STAT_FLOW || value->statistic == STAT_FLOW_RATE)
		return DIMENSION_POWER;
	if (value->statistic != STAT_SUM && value->statistic != STAT_COUNT)
		return value->type == COLUMN_DURATION ? DIMENSION_TIME : DIMENSION_NUMBER;
	if (value->type == COLUMN_DURATION)
		return DIMENSION_LOAD;
	return text_equal(value->name, "bytes") ? DIMENSION_THROUGHPUT : DIMENSION_NUMBER_RATE;
}

static struct error *define(struct gate_job *job, const char *text)
{
	SCOPED(user_metric) struct user_metric *user = NEW(struct user_metric);

	user->options.inherited = &job->given;
	TRY(definition_parse(text, &user->definition));
	TRY(parse_options(user));

	struct query *query = user->options.query;

	TRY(catalogue_define(job->catalogue, user->definition.name, user->definition.command,
			     dimension_of(&query->values[0]), &user->metric));
	query->recorded_only = true;
	/* The table's percentage is of the whole window, and the gate's is of the known time. */
	if (query->values[0].statistic == STAT_PERCENT) {
		query->values[0].statistic = STAT_SUM;
		query->values[0].type = COLUMN_DURATION;
	}
	if (query->values[0].statistic == STAT_FLOW_RATE) {
		query->values[0].statistic = STAT_FLOW;
		query->values[0].type = COLUMN_COUNT;
	}
	query_add_unfinished(query, 0);
	*VECTOR_PUSH(&job->user_metrics) = TAKE(user);
	return NULL;
}

struct error *user_metrics_define(struct gate_job *job, const char *text)
{
	return error_wrap(define(job, text), "bad metric '%s'", text);
}

struct error *user_metrics_find_query(void *context, const struct gate_metric *metric,
				      struct query **query, const struct settings **settings)
{
	struct gate_job *job = context;
	size_t index = 0;

	while (index < job->user_metrics.count && job->user_metrics.at[index]->metric != metric)
		index++;
	/* Then a metrics file defined it, and traces are measured in the same way. */
	if (index == job->user_metrics.count) {
		SCOPED(free)
		char *text =
			xasprintf("%s=%s", metric->name + strlen(USER_PREFIX), metric->definition);

		TRY(error_wrap(user_metrics_define(job, text), "a metrics file has a"));
	}
	*query = job->user_metrics.at[index]->options.query;
	*settings = &job->user_metrics.at[index]->options.settings;
	return NULL;
}
