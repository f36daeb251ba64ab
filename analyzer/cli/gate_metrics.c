#include "analyzer/cli/gate.h"
#include "analyzer/cli/metrics_folder.h"
#include "analyzer/gate/metrics_file.h"
#include "analyzer/tables/registry.h"

static const struct gate_usage usage = {
	"metrics",
	"[OPTIONS] [RUN...]",
	"Boils one run down to a small CSV, which is fit to commit as a baseline for 'ftally compare'.\n"
	"Sums are per second of known time. Tables that the trace cannot give are left out.\n"
	"With -o DIR/ it takes many runs, or folders of them, and writes a file for each into DIR.\n",
	"  ftally metrics runs/ -o baseline/\n"
	"      a whole baseline, with a file for each run\n"
	"  ftally metrics trace.dat --from marker:start --to marker:done\n"
	"      only the part between two markers\n",
	{ gate_input_flags, gate_metric_flags, gate_output_flags },
};

static struct error *check_has_tables(const struct sample *run)
{
	if (metrics_has_tables(run->metrics))
		return NULL;

	SCOPED(free) char *recipe = analysis_recipe(analysis_find("rt"), WITH_TRACE_CMD);

	return error_new("'%s' has the events of no metric; 'ftally info' lists them all. For the "
			 "real-time tasks, record sched_switch:\n%s",
			 run->name, recipe);
}

/* A baseline that lacks the user's metric would leave it out of every comparison. */
static void warn_of_missing_metrics(const struct sample *run, struct notes *warnings)
{
	VECTOR_EACH(metric, &run->metrics->catalogue->metrics) {
		if (metric->definition && !metrics_measures(run->metrics, metric))
			notes_add(warnings, "'%s' cannot give %s: see what 'ftally %s TRACE' says",
				  run->name, metric->name, metric->definition);
	}
}

static struct error *write_file(const char *path, const struct metrics *metrics)
{
	SCOPED(output) struct output *output = NULL;

	TRY(output_open(path, &output));
	metrics_write(metrics, output);
	return output_commit(output);
}

static struct error *write_runs(struct gate_job *job, enum status *status)
{
	const struct samples *runs = &job->comparison->runs[SIDE_NEW];

	VECTOR_EACH(run, runs) {
		TRY(check_has_tables(run));
		warn_of_missing_metrics(run, &job->comparison->warnings);
		if (run->metrics->damaged)
			*status = STATUS_INCOMPLETE;
	}
	if (names_folder(job->output))
		return metrics_folder_write(job->output, runs, &job->comparison->warnings);
	return write_file(job->output, runs->at[0].metrics);
}

static struct error *metrics_main(int argc, char **argv, enum status *status)
{
	SCOPED(gate_job) struct gate_job job = { 0 };
	bool done;

	gate_job_init(&job);
	TRY(gate_parse(&job, &usage, argc, argv, &done));
	if (done)
		return NULL;
	if (names_folder(job.output) && job.runs[SIDE_NEW].count)
		TRY(gate_load(&job));
	else
		TRY(gate_load_one(&job, usage.command, "for several, name a folder with -o DIR/"));

	struct error *error = write_runs(&job, status);

	VECTOR_EACH(warning, &job.comparison->warnings)
		print_warning(NULL, *warning);
	return error;
}

const struct command metrics_command = { "metrics",
					 "one run as a small CSV, fit to commit as a baseline",
					 metrics_main };
