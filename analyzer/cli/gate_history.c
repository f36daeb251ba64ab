#include <sys/stat.h>

#include "analyzer/cli/gate.h"
#include "analyzer/diff/gate_why.h"
#include "analyzer/gate/history_judge.h"

static const struct flag history_flags[] = {
	{ "since", 0, "BUILD", "fail if a gated metric got worse after this one of the builds",
	  GATE_JOB(since) },
	{ 0 },
};

static const struct gate_usage usage = {
	"history",
	"[OPTIONS] BUILD...",
	"Finds the builds at which a metric shifted and stayed, and slow drifts that no two neighbours\n"
	"show. Give the builds oldest first. Each is a trace, a metrics file, or a folder of them.\n"
	"It takes at least 8 runs in all. A change counts if it is more than 10%, its floor and the\n"
	"noise; a rule judges the levels before and after it instead.\n"
	"Exit status: 0 done or passed, 1 failed (only with --since), 2 error, 3 cannot decide.\n",
	"  ftally history nightly/* --format html -o history.html\n"
	"      when did what change?\n"
	"  ftally history nightly/* --since nightly/0412\n"
	"      in CI: has anything got worse since the build that was accepted last?\n",
	{ history_flags, gate_limit_flags, gate_test_flags, gate_metric_flags, gate_verdict_flags,
	  gate_output_flags },
};

static bool is_same_file(const char *a, const char *b)
{
	struct stat first, second;

	return text_equal(a, b) || (!stat(a, &first) && !stat(b, &second) &&
				    first.st_dev == second.st_dev && first.st_ino == second.st_ino);
}

static struct error *find_since(const struct paths *builds, const char *since, size_t *ret)
{
	for (*ret = 0; *ret < builds->count; ++*ret) {
		if (is_same_file(builds->at[*ret], since))
			return NULL;
	}
	return error_new("--since: '%s' is not among the builds, which go from '%s' to '%s'", since,
			 builds->at[0], builds->at[builds->count - 1]);
}

/* A shell sorts b10 before b2, and builds out of order would hide a shift or invent one. */
static void warn_of_shell_order(const struct paths *builds, struct notes *warnings)
{
	for (size_t i = 1; i < builds->count; i++) {
		const char *earlier = builds->at[i - 1], *later = builds->at[i];
		size_t same = 0;

		while (earlier[same] && earlier[same] == later[same])
			same++;
		while (same && is_digit(earlier[same - 1]))
			same--;

		size_t digits = strspn(earlier + same, "0123456789"),
		       fewer = strspn(later + same, "0123456789");

		if (fewer && fewer < digits &&
		    text_equal(earlier + same + digits, later + same + fewer)) {
			notes_add(
				warnings,
				"'%s' comes before '%s': if that is not their order, list the builds with "
				"'ls -v', or give their numbers leading zeros",
				earlier, later);
			return;
		}
	}
}

static struct error *load_builds(struct gate_job *job, struct history *history)
{
	size_t runs = 0;

	VECTOR_EACH(path, &job->runs[SIDE_NEW]) {
		struct samples *build = VECTOR_REACH(&history->builds, history->builds.count);

		TRY(load_runs(&job->loader, *path, build));
		VECTOR_EACH(run, build)
			TRY(check_not_overwritten(job->output, run->name));
		runs += build->count;
		if (runs > HISTORY_RUNS_MAX)
			return error_new("there are more than %d runs: give only the later builds",
					 HISTORY_RUNS_MAX);
	}
	return gate_end_loading(job, history->builds.at, history->builds.count);
}

static struct error *history_main(int argc, char **argv, enum status *status)
{
	SCOPED(gate_job) struct gate_job job = { 0 };
	SCOPED(history) struct history history = { .since = NO_BUILD };
	const struct paths *builds = &job.runs[SIDE_NEW];
	bool done;

	TRY(gate_parse(&job, &usage, argc, argv, &done));
	if (done)
		return NULL;
	if (builds->count < 2)
		return error_new(
			"'history' needs several builds, oldest first. A folder is one build: "
			"to make each of its files a build, write FOLDER/*");
	if (builds->count > BUILDS_MAX)
		return error_new("there are more than %d builds: give only the later ones",
				 BUILDS_MAX);
	if (job.since)
		TRY(find_since(builds, job.since, &history.since));
	history.names = builds->at;
	job.loader.warnings = &history.warnings;
	job.loader.causes = CAUSES_LATER;
	warn_of_shell_order(builds, &history.warnings);
	TRY(load_builds(&job, &history));
	history.threads = job.settings.threads;
	history_judge(&history, &job.policy);

	SCOPED(showing) struct showing showing = showing_of_history(&history);

	if (gate_tells_why(&job))
		history_why(&job.loader, &history, &showing.why);
	progress_clear();
	return gate_show(&job, &showing, status);
}

const struct command history_command = { "history",
					 "many builds in order: where a metric shifted or drifted",
					 history_main };
