#include "analyzer/cli/table_command.h"

#include "analyzer/engine/many_traces.h"

/* Finished runs whose rows are still to write. A wide table has to see all traces' columns first.
 */
struct pending {
	VECTOR(struct results *) results;
	VECTOR(struct tally *) tallies;
	VECTOR(const char *) traces;
};

static void pending_clear(struct pending *pending)
{
	VECTOR_EACH(results, &pending->results)
		results_destroy(*results);
	pending->results.count = pending->tallies.count = pending->traces.count = 0;
}

static void pending_scope_end(struct pending *pending)
{
	pending_clear(pending);
	free(pending->results.at);
	free(pending->tallies.at);
	free(pending->traces.at);
}

static struct error *pending_write(struct pending *pending, const struct table_options *options,
				   struct table_sink *sink)
{
	bool names_traces = options->traces.count > 1 || options->query->by_trace;

	if (pending->results.count)
		TRY(view_write(pending->tallies.at, names_traces ? pending->traces.at : NULL,
			       pending->results.count, sink));
	pending_clear(pending);
	return NULL;
}

static struct error *take_next(struct many_traces *many, const char *trace,
			       const struct table_options *options, struct pending *pending,
			       enum status *status)
{
	SCOPED(results) struct results *results = NULL;

	TRY(many_traces_next(many, &results));
	print_run_warnings(trace, results);
	TRY(TAKE(results->answers[0].unusable));
	if (results_is_incomplete(results, options->strict))
		*status = STATUS_INCOMPLETE;
	*VECTOR_PUSH(&pending->tallies) = results->answers[0].tally;
	*VECTOR_PUSH(&pending->traces) = trace;
	*VECTOR_PUSH(&pending->results) = TAKE(results);
	return NULL;
}

static struct error *write_table(const struct table_options *options, struct output *output,
				 enum status *status)
{
	size_t count = options->traces.count, usable = 0;
	SCOPED(table_sink) struct table_sink *sink = options->format->create(output, options->unit);
	SCOPED(many_traces)
	struct many_traces *many = many_traces_create(options->traces.at, count, &options->settings,
						      &options->query, 1);
	SCOPED(pending) struct pending pending = { 0 };

	for (size_t i = 0; i < count && !output->failure; i++) {
		SCOPED(error)
		struct error *error =
			take_next(many, options->traces.at[i], options, &pending, status);

		if (error && count == 1)
			return TAKE(error);
		if (error) {
			print_failure(error);
			*status = STATUS_INCOMPLETE;
		}
		usable += !error;
		if (!options->query->wide)
			TRY(pending_write(&pending, options, sink));
	}
	if (!usable)
		return error_new("none of the %zu traces can give the %s table", count,
				 options->query->analysis->name);
	TRY(pending_write(&pending, options, sink));
	sink->end(sink);
	return NULL;
}

struct error *table_main(const struct analysis *analysis, int argc, char **argv,
			 enum status *status)
{
	SCOPED(table_options) struct table_options options = { 0 };
	SCOPED(output) struct output *output = NULL;

	TRY(table_options_parse(&options, analysis, argc, argv));
	if (!options.query)
		return NULL;
	options.settings.progress = progress_show;
	TRY(output_open(options.output, &output));
	TRY(write_table(&options, output, status));
	return output_commit(output);
}
