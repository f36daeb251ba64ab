#include "analyzer/cli/table_command.h"

#include "analyzer/cli/wall_clock.h"
#include "analyzer/engine/window.h"
#include "analyzer/tally/tally.h"
#include "util/prefetch.h"

struct trace_run {
	const char *path;
	struct results *results;
	struct error *error;
};

/* Several traces are read at once, and are written in their order. */
struct table_job {
	const struct table_options *options;
	struct settings each; /* a shallow copy, with each trace's share of the threads */
	size_t claimed;
	/* Those whose rows are still to write. A wide table has to see all their columns first. */
	VECTOR(struct results *) results;
	VECTOR(struct tally *) tallies;
	VECTOR(const char *) traces;
};

static bool claim(void *context, size_t lane UNUSED, void *slot)
{
	struct table_job *job = context;

	if (job->claimed == job->options->traces.count)
		return false;
	((struct trace_run *)slot)->path = job->options->traces.at[job->claimed++];
	return true;
}

static void prepare(void *context, unsigned int thread UNUSED, void *slot)
{
	struct table_job *job = context;
	struct trace_run *run = slot;

	run->error = run_trace(run->path,
			       (struct pass_plan){ NULL, &job->each, &job->options->query, 1 },
			       &run->results);
}

static void release(void *slot)
{
	struct trace_run *run = slot;

	results_scope_end(&run->results);
	error_destroy(run->error);
}

static void drop_pending(struct table_job *job)
{
	VECTOR_EACH(results, &job->results)
		results_destroy(*results);
	job->results.count = job->tallies.count = job->traces.count = 0;
}

static void table_job_scope_end(struct table_job *job)
{
	drop_pending(job);
	free(job->results.at);
	free(job->tallies.at);
	free(job->traces.at);
}

static struct error *write_pending(struct table_job *job, struct table_sink *sink)
{
	bool names_traces = job->options->traces.count > 1 || job->options->query->by_trace;
	SCOPED(wall_clock) struct wall_clock clock;

	wall_clock_init(&clock, sink);
	for (size_t i = 0; i < job->results.count; i++)
		*VECTOR_PUSH(&clock.traces) =
			(struct dated_trace){ job->traces.at[i],
					      recording_dates(job->results.at[i]->recording),
					      job->tallies.at[i]->zero };
	if (job->results.count)
		TRY(view_write(job->tallies.at, names_traces ? job->traces.at : NULL,
			       job->results.count, job->options->wall_clock ? &clock.sink : sink));
	drop_pending(job);
	return NULL;
}

static struct error *take_run(struct table_job *job, struct trace_run *run, enum status *status)
{
	SCOPED(results) struct results *results = TAKE(run->results);

	TRY(TAKE(run->error));
	print_run_warnings(run->path, results);
	TRY(TAKE(results->answers[0].unusable));
	if (job->options->wall_clock)
		TRY(error_wrap(check_has_dates(results->recording), "--wall-clock: '%s'",
			       run->path));
	if (results_is_incomplete(results, job->options->strict))
		*status = STATUS_INCOMPLETE;
	*VECTOR_PUSH(&job->tallies) = results->answers[0].tally;
	*VECTOR_PUSH(&job->traces) = run->path;
	*VECTOR_PUSH(&job->results) = TAKE(results);
	return NULL;
}

static struct error *write_table(const struct table_options *options, struct output *output,
				 enum status *status)
{
	size_t count = options->traces.count, usable = 0;
	unsigned int at_once = MAX(MIN(options->settings.threads, count), 1);
	SCOPED(table_sink) struct table_sink *sink = options->format->create(output, options->unit);
	SCOPED(table_job) struct table_job job = { options, options->settings };

	job.each.threads /= at_once;
	/* Progress is for this thread to show, so with several traces it goes by their count. */
	job.each.progress = count == 1 ? progress_show : NULL;

	SCOPED(prefetch)
	struct prefetch *prefetch = prefetch_create(&(struct prefetch_plan){
		.context = &job,
		.lanes = 1,
		.depth = 2 * at_once,
		.slot_size = sizeof(struct trace_run),
		.threads = at_once,
		.claim = claim,
		.prepare = prepare,
		.release = release,
	});

	for (size_t i = 0; i < count && !output->failure; i++) {
		if (count > 1)
			progress_show(i, count);

		SCOPED(error)
		struct error *error = take_run(&job, prefetch_next(prefetch, 0), status);

		if (error && count == 1)
			return TAKE(error);
		if (error) {
			print_failure(error);
			*status = STATUS_INCOMPLETE;
		}
		usable += !error;
		if (!options->query->wide)
			TRY(write_pending(&job, sink));
	}
	if (!usable)
		return error_new("none of the %zu traces can give the %s table", count,
				 options->query->analysis->name);
	TRY(write_pending(&job, sink));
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
	TRY(output_open(options.output, &output));
	TRY(write_table(&options, output, status));
	return output_commit(output);
}
