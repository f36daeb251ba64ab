#include "analyzer/gate/load.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/gate/extract.h"
#include "analyzer/gate/metrics_file.h"
#include "analyzer/gate/stored_causes.h"
#include "formats/input/io/spool.h"
#include "formats/input/reader.h"
#include "util/text.h"

/* A file, or a copy of what came through a pipe: we have to look before we know who reads it. */
struct input {
	int fd;
	struct spool *spool;
	struct source source;
};

static void input_scope_end(struct input *input)
{
	if (input->fd >= 0)
		close(input->fd);
	spool_scope_end(&input->spool);
}

static struct error *input_open(struct loader *loader, const char *path, uint64_t limit,
				struct input *input)
{
	bool is_stdin = text_equal(path, "-");
	struct stat status;

	if (is_stdin && loader->read_stdin)
		return error_new("standard input can be read only once");
	loader->read_stdin |= is_stdin;
	input->fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (input->fd < 0 || fstat(input->fd, &status))
		return error_new("%s", strerror(errno));
	input->source = (struct source){ .fd = input->fd, .size = status.st_size };
	if (S_ISREG(status.st_mode))
		return NULL;

	SCOPED(free) char *block = xcalloc(1, METRICS_HEAD_SIZE);
	ssize_t size;

	TRY(spool_create(&input->spool));
	while (spool_source(input->spool).size <= limit &&
	       (size = read(input->fd, block, METRICS_HEAD_SIZE))) {
		if (size < 0 && errno != EINTR)
			return error_new("%s", strerror(errno));
		TRY(spool_write(input->spool, block, MAX(size, 0)));
	}
	input->source = spool_source(input->spool);
	return NULL;
}

static struct error *input_read_all(const struct input *input, unsigned int max_mib, char **ret)
{
	if (input->source.size > (uint64_t)max_mib << 20)
		return error_new("it is larger than the limit of %u MiB", max_mib);
	*ret = xcalloc(1, input->source.size + 1);
	return source_read(&input->source, 0, *ret, input->source.size);
}

static struct error *read_limits(struct loader *loader, const char *path, struct policy *policy)
{
	SCOPED(input) struct input input = { -1 };
	SCOPED(free) char *bytes = NULL;

	TRY(input_open(loader, path, LIMITS_FILE_MAX_MIB << 20, &input));
	TRY(input_read_all(&input, LIMITS_FILE_MAX_MIB, &bytes));
	return policy_parse(policy, bytes, input.source.size);
}

struct error *load_limits(struct loader *loader, const char *path, struct policy *policy)
{
	return error_wrap(read_limits(loader, path, policy), "cannot read the limits in '%s'",
			  path);
}

static bool has_suffix(const char *path, const char *suffix)
{
	const char *dot = strrchr(path, '.');

	return dot && !strcasecmp(dot, suffix);
}

static void note_trace_warning(struct loader *loader, const char *trace, const char *text)
{
	VECTOR_EACH(known, &loader->trace_warnings) {
		if (text_equal(known->text, text)) {
			known->others++;
			return;
		}
	}
	*VECTOR_PUSH(&loader->trace_warnings) =
		(struct trace_warning){ xstrdup(text), xstrdup(trace) };
}

void loader_take_warnings(struct loader *loader, struct notes *notes)
{
	VECTOR_EACH(warning, &loader->trace_warnings) {
		if (warning->others)
			notes_add(notes, "'%s' and %zu more: %s", warning->trace, warning->others,
				  warning->text);
		else
			notes_add(notes, "'%s': %s", warning->trace, warning->text);
		free(warning->text);
		free(warning->trace);
	}
	free(TAKE(loader->trace_warnings.at));
	loader->trace_warnings.count = loader->trace_warnings.capacity = 0;
}

/* Leaves *RET alone if it is no metrics file. */
static struct error *try_metrics_file(struct loader *loader, const char *path, struct input *input,
				      struct metrics **ret)
{
	SCOPED(free) char *head = xcalloc(1, METRICS_HEAD_SIZE);
	SCOPED(free) char *bytes = NULL;
	SCOPED(notes) struct notes warnings = { 0 };

	TRY(input_open(loader, path, UINT64_MAX, input));
	TRY(source_read(&input->source, 0, head, MIN(input->source.size, METRICS_HEAD_SIZE)));
	if (has_suffix(path, ".xlsx") || has_suffix(path, ".xls") || has_suffix(path, ".ods"))
		return error_new("it is a workbook: save the metrics as CSV");
	if (!metrics_recognize(head, MIN(input->source.size, METRICS_HEAD_SIZE)) &&
	    !has_suffix(path, ".csv"))
		return NULL;
	TRY(input_read_all(input, METRICS_FILE_MAX_MIB, &bytes));
	TRY(metrics_parse(loader->catalogue, bytes, input->source.size, &warnings, ret));
	(*ret)->is_from_file = true;
	VECTOR_EACH(warning, &warnings)
		notes_add(loader->warnings, "in '%s', %s", path, *warning);
	VECTOR_EACH(warning, &(*ret)->warnings)
		note_trace_warning(loader, path, *warning);
	return NULL;
}

static struct error *measure_user_metric(struct loader *loader, const char *path, const char *name,
					 const struct gate_metric *metric, struct metrics *metrics)
{
	SCOPED(results) struct results *results = NULL;
	const struct settings *settings;
	struct query *query;

	TRY(loader->find_query(loader->context, metric, &query, &settings));
	/* Standard input is a file by now; see measure_copy(). */
	if (text_equal(path, "-") && lseek(STDIN_FILENO, 0, SEEK_SET))
		return error_errno("cannot read standard input again");
	TRY(run_trace(path, (struct pass_plan){ NULL, settings, &query, 1 }, &results));
	/* Those about the file itself were noted after the first pass. */
	VECTOR_EACH(warning, &results->warnings) {
		SCOPED(free) char *text = xasprintf("%s: %s", metric->name, *warning);

		note_trace_warning(loader, name, text);
	}
	return metrics_extract_more(metrics, metric, query, results);
}

static struct error *measure_causes(const struct loader *loader, const struct breakdown_plan *plan,
				    const struct results *results, struct metrics *metrics)
{
	TRY(breakdown_measure(plan, results, &metrics->causes));
	if (loader->causes != CAUSES_IN_FULL)
		TRY(causes_trim_parts(metrics->causes));
	if (loader->causes == CAUSES_TO_STORE)
		causes_trim_subjects(metrics->causes);
	return NULL;
}

struct error *load_causes(const struct loader *loader, const struct sample *run)
{
	SCOPED(breakdown_plan) struct breakdown_plan plan = { 0 };
	SCOPED(results) struct results *results = NULL;

	if (run->metrics->causes || !run->is_trace_file)
		return NULL;
	TRY(breakdown_plan_init(&plan, &loader->asked));
	TRY(run_trace(run->name,
		      (struct pass_plan){ NULL, loader->settings, plan.queries.at,
					  plan.queries.count, .wants_timeline = true },
		      &results));
	return measure_causes(loader, &plan, results, run->metrics);
}

static struct error *measure_trace(struct loader *loader, const char *path, const char *name,
				   struct metrics **ret)
{
	bool wants_causes = loader->causes > CAUSES_LATER ||
			    (loader->causes == CAUSES_LATER && text_equal(path, "-"));
	SCOPED(metrics_plan) struct metrics_plan plan = { 0 };
	SCOPED(breakdown_plan) struct breakdown_plan causes = { 0 };
	SCOPED(free) VECTOR(struct query *) queries = { 0 };
	SCOPED(results) struct results *results = NULL;

	TRY(metrics_plan_init(&plan, loader->catalogue));
	if (wants_causes)
		TRY(breakdown_plan_init(&causes, &loader->asked));
	VECTOR_EACH(query, &plan.queries)
		*VECTOR_PUSH(&queries) = *query;
	VECTOR_EACH(query, &causes.queries)
		*VECTOR_PUSH(&queries) = *query;
	TRY(run_trace(path,
		      (struct pass_plan){ NULL, loader->settings, queries.at, queries.count,
					  wants_causes },
		      &results));
	if (loader->asked.kind)
		TRY(TAKE(results->answers[queries.count - 1].unusable));
	VECTOR_EACH(warning, &results->recording->warnings)
		note_trace_warning(loader, name, *warning);
	VECTOR_EACH(warning, &results->warnings)
		note_trace_warning(loader, name, *warning);
	TRY(error_wrap(metrics_extract(&plan, results, loader->settings, ret),
		       "cannot measure '%s'", name));
	if (wants_causes)
		TRY(error_wrap(measure_causes(loader, &causes, results, *ret),
			       "cannot measure '%s'", name));
	results_destroy(TAKE(results));
	VECTOR_EACH(metric, &loader->catalogue->metrics) {
		if (metric->definition && loader->find_query)
			TRY(error_wrap(measure_user_metric(loader, path, name, metric, *ret),
				       "cannot measure %s", metric->name));
	}
	return NULL;
}

/* The copy has no name, so it stands in for standard input. */
static struct error *measure_copy(struct loader *loader, const char *path,
				  const struct input *input, struct metrics **ret)
{
	int saved = dup(STDIN_FILENO);
	bool ready =
		!lseek(input->source.fd, 0, SEEK_SET) && dup2(input->source.fd, STDIN_FILENO) >= 0;
	struct error *error =
		!ready ? error_errno("cannot pass it on") : measure_trace(loader, "-", path, ret);

	if (saved >= 0) {
		dup2(saved, STDIN_FILENO);
		close(saved);
	}
	return text_equal(path, "-") ? error : error_wrap(error, "cannot read the pipe '%s'", path);
}

static struct error *load_file(struct loader *loader, const char *path, struct metrics **ret,
			       bool *is_trace_file)
{
	SCOPED(input) struct input input = { -1 };

	TRY(error_wrap(try_metrics_file(loader, path, &input, ret), "cannot read '%s'", path));
	if (*ret)
		return NULL;
	*is_trace_file = !input.spool && !text_equal(path, "-");
	return input.spool ? measure_copy(loader, path, &input, ret)
			   : measure_trace(loader, path, path, ret);
}

bool path_is_folder(const char *path)
{
	struct stat status;

	return !text_equal(path, "-") && !stat(path, &status) && S_ISDIR(status.st_mode);
}

static bool folder_holds(const char *folder, const char *name)
{
	SCOPED(free) char *path = path_join(folder, name);

	return !access(path, F_OK);
}

/* What `report` writes: the metrics, and at least one table that is no run. */
static bool is_report(const char *folder)
{
	return folder_holds(folder, "metrics.csv") &&
	       (folder_holds(folder, "counts.csv") || folder_holds(folder, "report.html"));
}

/* Nobody may ever write to a pipe that lies in a folder, and opening it would wait for that. */
static struct error *check_not_special(const char *path)
{
	struct stat status;

	if (!stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
		return error_new(
			"'%s' is a pipe, a socket or a device: move it out of the folder of runs",
			path);
	return NULL;
}

static struct error *load_run(struct loader *loader, const char *path, struct samples *runs)
{
	SCOPED(metrics) struct metrics *metrics = NULL;
	bool is_trace_file = false;

	if (runs->count == RUNS_MAX)
		return error_new("there are more than %d runs on one side", RUNS_MAX);
	if (!path_is_folder(path)) {
		TRY(load_file(loader, path, &metrics, &is_trace_file));
	} else if (is_report(path)) {
		SCOPED(free) char *inner = path_join(path, "metrics.csv");

		TRY(check_not_special(inner));
		TRY(load_file(loader, inner, &metrics, &is_trace_file));
	} else {
		TRY(measure_trace(loader, path, path, &metrics));
		is_trace_file = true;
	}
	/* Copies agree with each other, which would pass for a lack of noise. */
	VECTOR_EACH(earlier, runs) {
		if (metrics_same_run(earlier->metrics, metrics)) {
			notes_add(loader->warnings, "'%s' is the same run as '%s', and counts once",
				  path, earlier->name);
			return NULL;
		}
	}
	*VECTOR_PUSH(runs) = (struct sample){ xstrdup(path), TAKE(metrics), is_trace_file };
	return NULL;
}

bool name_could_be_run(const char *name)
{
	return name[0] != '.' && strncasecmp(name, "README", 6) != 0;
}

static int could_be_run(const struct dirent *entry)
{
	return name_could_be_run(entry->d_name);
}

static int by_name(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

/* A copy of tracefs, a CTF trace and an LTTng session are folders too. */
static bool is_one_trace(const char *folder)
{
	return folder_holds(folder, "per_cpu") || folder_holds(folder, "instances") ||
	       folder_holds(folder, "metadata") || folder_holds(folder, "kernel/metadata");
}

struct error *load_runs(struct loader *loader, const char *path, struct samples *runs)
{
	if (!path_is_folder(path) || is_one_trace(path) || is_report(path))
		return load_run(loader, path, runs);

	SCOPED(free) struct dirent **entries = NULL;
	int count = scandir(path, &entries, could_be_run, by_name);
	struct error *error = NULL;

	if (count < 0)
		return error_errno("cannot read the folder '%s'", path);
	if (!count || count > RUNS_MAX)
		error = error_new("the folder '%s' holds %d runs, and a side takes 1 to %d", path,
				  count, RUNS_MAX);
	for (int i = 0; i < count; i++) {
		SCOPED(free) char *inner = path_join(path, entries[i]->d_name);

		error = error ? error : check_not_special(inner);
		error = error ? error : load_run(loader, inner, runs);
		free(entries[i]);
	}
	return error;
}
