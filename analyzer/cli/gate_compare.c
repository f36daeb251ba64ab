#include "analyzer/cli/gate.h"

static struct error *start_new_runs(void *target, UNUSED const char *value)
{
	struct gate_job *job = target;

	if (!job->in_base)
		return error_new("it is given twice");
	job->in_base = false;
	return NULL;
}

static const struct flag compare_flags[] = {
	{ "vs", 0, NULL, "stands between the base runs and the new ones", start_new_runs },
	{ "noise", 0, NULL, "also list the rows whose change noise could explain",
	  GATE_JOB(noise) },
	{ 0 },
};

static const struct gate_usage usage = {
	"compare",
	"[OPTIONS] BASE... --vs NEW...",
	"Compares runs with runs. Each is a trace, a metrics file, or a folder of them.\n"
	"It fails when a gated metric rises by more than 10%, its floor and the noise between the runs;\n"
	"that test takes at least 4 runs a side. A rule compares medians, and replaces the test for the\n"
	"rows that it matches. It is METRIC[SUBJECT] <= BOUND, or >=; a BOUND with a sign is a change.\n"
	"Exit status: 0 passed, 1 failed, 2 error, 3 cannot decide.\n",
	"  ftally compare before/ --vs after/\n"
	"      did anything get worse?\n"
	"  ftally compare baseline.csv --vs trace.dat --limit 'rt.runtime[audio*] <= +5%'\n"
	"      one run against a committed baseline\n",
	{ compare_flags, gate_limit_flags, gate_test_flags, gate_metric_flags, gate_verdict_flags,
	  gate_output_flags },
};

static struct error *compare_main(int argc, char **argv, enum status *status)
{
	SCOPED(gate_job) struct gate_job job = { .in_base = true };
	bool done;

	TRY(gate_parse(&job, &usage, argc, argv, &done));
	if (done)
		return NULL;
	job.loader.causes = CAUSES_LATER;
	if (!job.runs[SIDE_BASE].count || !job.runs[SIDE_NEW].count)
		return error_new(
			"'compare' needs runs on both sides of --vs: ftally compare BASE... --vs NEW...");
	TRY(gate_load(&job));
	return gate_decide(&job, status);
}

const struct command compare_command = { "compare",
					 "runs against runs: fails when a metric got worse",
					 compare_main };
