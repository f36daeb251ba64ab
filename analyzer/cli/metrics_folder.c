#include "analyzer/cli/metrics_folder.h"

#include <dirent.h>
#include <sys/stat.h>

#include "analyzer/cli/command.h"
#include "analyzer/gate/load.h"
#include "analyzer/gate/metrics_file.h"

/* The most parent folders that go into a file's name. */
#define PARENTS_MAX 8

bool names_folder(const char *output)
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

/* Takes in as few parents as make all the names differ. */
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

struct error *metrics_folder_write(const char *folder, const struct samples *runs,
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
