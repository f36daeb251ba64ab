/* ftally metrics: a metrics file for one run, or a folder with one for each run. */
#include <dirent.h>
#include <sys/stat.h>

#include "analyzer/cli/gate.h"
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

/* The most parent folders that go into a file's name. */
#define PARENTS_MAX 8

/* Whether OUTPUT, which may be NULL, ends in a slash or is a folder already. */
static bool names_folder(const char *output)
{
	return output && *output && (output[strlen(output) - 1] == '/' || path_is_folder(output));
}

/* "run.txt.gz" becomes "run", and "v1.2" stays as it is. */
static void drop_extensions(char *name)
{
	static const char *const known[] = { ".gz",	 ".zst",	   ".xz",  ".bz2", ".zip",
					     ".tgz",	 ".tar",	   ".dat", ".txt", ".data",
					     ".csv",	 ".html",	   ".log", ".pb",  ".trace",
					     ".pftrace", ".perfetto-trace" };

	for (size_t i = 0; i < COUNT_OF(known); i++) {
		char *dot = strrchr(name, '.');

		if (dot && dot > name && !strcasecmp(dot, known[i]))
			*dot = '\0';
	}
}

/* The run's name and that of PARENTS folders above it: "5-trace.csv" for "runs/5/trace.dat". */
static char *file_name(const char *run, size_t parents)
{
	SCOPED(free) char *copy = xstrdup(text_equal(run, "-") ? "stdin" : run);
	SCOPED(free) VECTOR(char *) steps = { 0 };
	struct text name = { 0 };

	for (char *rest = copy, *step; (step = strsep(&rest, "/"));) {
		/* A name that starts with a dot would be hidden, and so be no run of the folder. */
		step += strspn(step, ".");
		if (*step)
			*VECTOR_PUSH(&steps) = step;
	}
	if (!steps.count)
		return xstrdup("run.csv");
	drop_extensions(steps.at[steps.count - 1]);
	for (size_t i = steps.count - MIN(parents + 1, steps.count); i < steps.count; i++)
		text_printf(&name, "%s%s", steps.at[i], i + 1 < steps.count ? "-" : ".csv");
	return name.at;
}

/* Puts as few parent folders into the names as it takes to make them all differ. */
static struct error *name_files(const struct samples *runs, struct notes *names)
{
	size_t named = 0;

	for (size_t parents = 0; parents <= PARENTS_MAX; parents++) {
		notes_clear(names);
		for (named = 0; named < runs->count; named++) {
			SCOPED(free) char *name = file_name(runs->at[named].name, parents);

			notes_add(names, "%s", name);
			if (names->count == named)
				break;
		}
		if (named == runs->count)
			return NULL;
	}
	return error_new("'%s' and an earlier run would get the same file: rename one of them",
			 runs->at[named].name);
}

static struct error *make_folders(const char *folder)
{
	for (const char *end = folder; *end;) {
		end = strchrnul(end + 1, '/');

		SCOPED(free) char *path = xstrndup(folder, end - folder);

		if (!path_is_folder(path) && mkdir(path, 0777))
			return error_errno("cannot make the folder '%s'", path);
	}
	return NULL;
}

/* Runs of an earlier baseline that stay in the folder would be mixed into the next comparison. */
static void warn_of_others(const char *folder, const struct notes *names, struct notes *warnings)
{
	DIR *directory = opendir(folder);
	size_t count = 0;

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));)
		count += name_could_be_run(entry->d_name);
	closedir(directory);
	if (count > names->count)
		notes_add(warnings,
			  "'%s' also holds %zu other file%s, which 'compare' would take for runs: "
			  "remove what belongs to an earlier baseline",
			  folder, count - names->count, plural(count - names->count));
}

struct drafts {
	struct notes names;
	VECTOR(struct output *) outputs;
};

static void drafts_scope_end(struct drafts *drafts)
{
	VECTOR_EACH(output, &drafts->outputs)
		output_destroy(*output);
	free(drafts->outputs.at);
	notes_clear(&drafts->names);
}

/* Makes FOLDER and its parents as needed. No file is replaced unless all could be written. */
static struct error *write_folder(const char *folder, const struct samples *runs,
				  struct notes *warnings)
{
	SCOPED(drafts) struct drafts drafts = { 0 };

	TRY(name_files(runs, &drafts.names));
	TRY(make_folders(folder));
	for (size_t i = 0; i < runs->count; i++) {
		SCOPED(free) char *path = path_join(folder, drafts.names.at[i]);
		struct output *output;

		VECTOR_EACH(run, runs)
			TRY(check_not_overwritten(path, run->name));
		TRY(output_open(path, &output));
		*VECTOR_PUSH(&drafts.outputs) = output;
		metrics_write(runs->at[i].metrics, output);
		TRY(output_finish(output));
	}
	VECTOR_EACH(output, &drafts.outputs)
		TRY(output_commit(*output));
	warn_of_others(folder, &drafts.names, warnings);
	return NULL;
}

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

static struct error *write_runs(struct gate_job *job, enum status *status)
{
	const struct samples *runs = &job->comparison->runs[SIDE_NEW];
	SCOPED(output) struct output *output = NULL;

	VECTOR_EACH(run, runs) {
		TRY(check_has_tables(run));
		warn_of_missing_metrics(run, &job->comparison->warnings);
		if (run->metrics->damaged)
			*status = STATUS_INCOMPLETE;
	}
	if (names_folder(job->output))
		return write_folder(job->output, runs, &job->comparison->warnings);
	TRY(output_open(job->output, &output));
	metrics_write(runs->at[0].metrics, output);
	return output_commit(output);
}

static struct error *metrics_main(int argc, char **argv, enum status *status)
{
	SCOPED(gate_job) struct gate_job job = { 0 };
	bool done;

	TRY(gate_parse(&job, &usage, argc, argv, &done));
	job.loader.causes = CAUSES_TO_STORE;
	if (done)
		return NULL;
	if (names_folder(job.output) && job.runs[SIDE_NEW].count)
		TRY(gate_load(&job));
	else
		TRY(gate_load_one(&job, usage.command, "for several, name a folder with -o DIR/"));

	struct error *error = write_runs(&job, status);

	print_warnings(NULL, &job.comparison->warnings);
	return error;
}

const struct command metrics_command = { "metrics",
					 "one run as a small CSV, fit to commit as a baseline",
					 metrics_main };
