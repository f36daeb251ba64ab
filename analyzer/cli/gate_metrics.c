#include "analyzer/cli/gate.h"

static const struct gate_usage usage = {
	"metrics",
	"[OPTIONS] [TRACE]",
	"Boils one run down to a small CSV, which is fit to commit as a baseline for 'ftally compare'.\n"
	"Sums are per second of known time. Tables that the trace cannot give are left out.\n",
	"  ftally metrics trace.dat -o baseline/1.csv\n"
	"      one run of a baseline\n"
	"  ftally metrics trace.dat --from marker:start --to marker:done\n"
	"      only the part between two markers\n",
	{ gate_input_flags, gate_output_flags },
};

static struct error *metrics_main(int argc, char **argv, enum status *status)
{
	SCOPED(gate_job) struct gate_job job = { 0 };
	SCOPED(output) struct output *output = NULL;
	bool done;

	gate_job_init(&job);
	TRY(gate_parse(&job, &usage, argc, argv, &done));
	if (done)
		return NULL;
	TRY(gate_load_one(&job, usage.command));
	VECTOR_EACH(warning, &job.comparison->warnings)
		print_warning(NULL, *warning);

	const struct sample *run = &job.comparison->runs[SIDE_NEW].at[0];

	if (!metrics_has_tables(run->metrics)) {
		SCOPED(free) char *recipe = analysis_recipe(analysis_find("rt"), WITH_TRACE_CMD);

		return error_new(
			"'%s' has the events of no metric; 'ftally info' lists them all. For the "
			"real-time tasks, record sched_switch:\n%s",
			run->name, recipe);
	}
	TRY(output_open(job.output, &output));
	metrics_write(run->metrics, output);
	*status = run->metrics->damaged ? STATUS_INCOMPLETE : STATUS_DONE;
	return output_commit(output);
}

const struct command metrics_command = { "metrics",
					 "one run as a small CSV, fit to commit as a baseline",
					 metrics_main };
