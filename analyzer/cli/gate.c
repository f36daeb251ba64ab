#include "analyzer/cli/gate.h"

#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/cli/help.h"
#include "analyzer/diff/gate_why.h"
#include "analyzer/gate/run_options.h"
#include "analyzer/report/comparison_page.h"
#include "analyzer/report/gate_workbook.h"
#include "analyzer/report/history_page.h"
#include "util/text.h"

static const struct gate_format {
	const char *name;
	void (*show)(const struct showing *showing);
	void (*show_history)(const struct showing *showing);
	/* In place of either, where that is NULL, for a format that can fail. */
	struct error *(*write)(const struct showing *showing);
} formats[] = {
	{ "table", show_table, show_history_table },
	{ "csv", show_csv, show_history_csv },
	{ "json", show_json, show_history_json },
	{ "markdown", show_markdown, show_history_markdown },
	{ "junit", show_junit, show_history_junit },
	{ "html", NULL, show_history_page, comparison_page_write },
	{ "xlsx", NULL, NULL, gate_workbook_write },
};

static struct error *set_format(void *target, const char *name)
{
	const struct gate_format **ret = &((struct gate_job *)target)->format;
	SCOPED(free) struct text list = { 0 };

	for (*ret = formats; *ret < formats + COUNT_OF(formats); ++*ret) {
		if (text_equal((*ret)->name, name))
			return NULL;
		text_list(&list, "%s", (*ret)->name);
	}
	return error_new("'%s' is not a format of the gate; they are %s", name, list.at);
}

void gate_job_scope_end(struct gate_job *job)
{
	SCOPED(notes) struct notes left = { 0 };

	/* Warnings are left over only after an error, and may explain it. */
	progress_clear();
	loader_take_warnings(&job->loader, &left);
	print_warnings(NULL, &left);
	comparison_destroy(job->comparison);
	policy_scope_end(&job->policy);
	user_metrics_release(job);
	catalogue_destroy(job->catalogue);
	free(job->given.at);
	settings_scope_end(&job->settings);
	free(job->runs[SIDE_BASE].at);
	free(job->runs[SIDE_NEW].at);
	free(job->limits_files.at);
}

static struct error *add_run(void *target, const char *path)
{
	struct gate_job *job = target;

	*VECTOR_PUSH(&job->runs[job->in_base ? SIDE_BASE : SIDE_NEW]) = path;
	return NULL;
}

static struct error *add_limits_file(void *target, const char *path)
{
	*VECTOR_PUSH(&((struct gate_job *)target)->limits_files) = path;
	return NULL;
}

static struct error *set_max_lost(void *target, const char *text)
{
	int64_t *share = &((struct gate_job *)target)->policy.max_lost;
	const char *rest = text;

	if (!number_scan_scaled(&rest, ONE_PERCENT, share) || !text_equal(rest, "%") ||
	    *share > WHOLE_SHARE)
		return error_new("'%s' is not a share from 0%% to 100%%, such as 2.5%%", text);
	return NULL;
}

const struct flag gate_input_flags[] = {
	{ "input", 'i', "FILE", "the trace; the default is " DEFAULT_TRACE, add_run },
	{ 0 },
};

const struct flag gate_limit_flags[] = {
	{ "limit", 0, "RULE", "a rule such as 'rt.runtime[motor] <= 150ms/s'; may be repeated",
	  policy_add_rule, GATE_JOB(policy) },
	{ 0 },
};

const struct flag gate_test_flags[] = {
	{ "unchanged", 0, NULL, "list every row, also those that did not change",
	  GATE_JOB(unchanged) },
	{ "gate", 0, "METRIC[SUBJECT]",
	  "also test these rows; --gate none leaves only the rules, and --gate default also tests the gated rows that have a rule; may be repeated",
	  policy_add_gate, GATE_JOB(policy) },
	{ 0 },
};

const struct flag gate_metric_flags[] = {
	{ "metric", 0, "NAME=COMMAND",
	  "your own metric user.NAME: one value of a table's --total, as in 'writes=io --by dev --values requests'; may be repeated",
	  policy_add_definition, GATE_JOB(policy) },
	{ "limits", 0, "FILE",
	  "a file with a rule, or gate, ignore or metric and its argument, on each line, and # comments; may be repeated",
	  add_limits_file },
	{ 0 },
};

const struct flag gate_verdict_flags[] = {
	{ "ignore", 0, "METRIC[SUBJECT]",
	  "show it, but let it neither fail the gate nor make it undecided; both take * and ?; may be repeated",
	  policy_add_ignore, GATE_JOB(policy) },
	{ "max-lost", 0, "PERCENT", "the share of a run that may be unknown; the default is 5%",
	  set_max_lost },
	{ "format", 0, "FORMAT", "table (the default), csv, json, markdown, junit, html or xlsx",
	  set_format },
	{ 0 },
};

const struct flag gate_output_flags[] = {
	{ "output", 'o', "FILE", "write to FILE, which is replaced whole or not at all",
	  GATE_JOB(output) },
	{ 0 },
};

static void describe_metrics(const struct catalogue *catalogue, struct output *output)
{
	int width = 0;

	VECTOR_EACH(metric, &catalogue->metrics)
		width = MAX(width, (int)strlen(metric->name) + 1);
	output_printf(
		output,
		"\nMetrics, with their unit, and the floor up to which a change is too small to matter:\n");
	VECTOR_EACH(metric, &catalogue->metrics) {
		const char *unit = dimension_unit(metric->dimension);

		output_printf(output, "  %-*s %-5s %s", width, metric->name, *unit ? unit : "-",
			      metric->help);
		if (!metric_is_meta(metric))
			output_printf(output, " (%sfloor %s)",
				      metric->traits & METRIC_GATED ? "gated, " : "",
				      quantity_text(metric->floor, metric->dimension).at);
		output_text(output, "\n");
	}
}

static struct error *print_help(const struct gate_job *job, const struct gate_usage *usage,
				const struct flag_group *groups)
{
	SCOPED(output) struct output *output = NULL;

	TRY(output_open(NULL, &output));
	output_printf(output, "Usage: ftally %s %s\n\n%s\n", usage->command, usage->synopsis,
		      usage->description);
	flags_describe(groups, output);
	describe_metrics(job->catalogue, output);
	output_printf(output, "\nExamples:\n%s", usage->examples);
	return output_commit(output);
}

struct error *gate_parse(struct gate_job *job, const struct gate_usage *usage, int argc,
			 char **argv, bool *done)
{
	SCOPED(free) struct flag_groups groups = { 0 };

	settings_init(&job->settings);
	job->settings.progress = progress_show_each;
	job->catalogue = catalogue_create();
	job->policy = (struct policy){ job->catalogue, DEFAULT_MAX_LOST };
	job->comparison = comparison_create();
	job->loader = (struct loader){ job->catalogue, &job->settings, &job->comparison->warnings,
				       user_metrics_find_query, job };
	job->format = formats;
	for (size_t i = 0; i < COUNT_OF(usage->flags) && usage->flags[i]; i++)
		flag_groups_add(&groups, usage->flags[i], job);
	flag_groups_add_all_tables(&groups, &job->settings);

	struct command_line line = { usage->command, groups.at, add_run, job,
				     .given = &job->given };

	TRY(flags_parse(&line, argc, argv));
	*done = line.wants_help;
	if (*done)
		return print_help(job, usage, groups.at);
	TRY(text_equal(job->format->name, "xlsx") ? gate_workbook_check(job->output)
						  : check_not_workbook(job->output));
	VECTOR_EACH(path, &job->limits_files) {
		TRY(check_not_overwritten(job->output, *path));
		TRY(load_limits(&job->loader, *path, &job->policy));
	}
	VECTOR_EACH(definition, &job->policy.definitions)
		TRY(user_metrics_define(job, *definition));
	return NULL;
}

struct error *gate_end_loading(struct gate_job *job, const struct samples *groups, size_t count)
{
	TRY(policy_settle(&job->policy));
	TRY(runs_check_alike(groups, count, &job->settings, job->loader.warnings));
	progress_clear();
	loader_take_warnings(&job->loader, job->loader.warnings);
	return NULL;
}

struct error *gate_load(struct gate_job *job)
{
	struct comparison *comparison = job->comparison;

	for (enum side side = 0; side < SIDES; side++) {
		VECTOR_EACH(path, &job->runs[side])
			TRY(load_runs(&job->loader, *path, &comparison->runs[side]));
		VECTOR_EACH(sample, &comparison->runs[side])
			TRY(check_not_overwritten(job->output, sample->name));
	}
	return gate_end_loading(job, comparison->runs, SIDES);
}

struct error *gate_load_one(struct gate_job *job, const char *command, const char *advice)
{
	if (!job->runs[SIDE_NEW].count)
		TRY(add_run(job, DEFAULT_TRACE));
	if (job->runs[SIDE_NEW].count == 1)
		TRY(gate_load(job));
	if (job->comparison->runs[SIDE_NEW].count != 1)
		return error_new("'%s' takes one run: %s", command, advice);
	return NULL;
}

/* Whether whoever reads the messages also sees the output. */
static bool output_joins_messages(const struct output *output)
{
	struct stat data, messages;

	return !fstat(output->fd, &data) && !fstat(STDERR_FILENO, &messages) &&
	       data.st_dev == messages.st_dev && data.st_ino == messages.st_ino;
}

static void print_findings(const struct showing *showing)
{
	print_warnings(NULL, showing->warnings);
	VECTOR_EACH(reason, showing->reasons)
		print_failure(&(struct error){ *reason });
	if (showing->outcome != OUTCOME_PASS)
		print_failure(&(struct error){ showing->summary.line });
}

struct error *gate_show(const struct gate_job *job, struct showing *showing, enum status *status)
{
	const struct gate_format *format = job->format;
	void (*show)(const struct showing *) =
		showing->history ? format->show_history : format->show;
	SCOPED(output) struct output *output = NULL;

	/* Without --since no verdict was asked for, so too few runs do not give status 3. */
	if (showing->outcome == OUTCOME_FAIL)
		*status = STATUS_LIMIT_BROKEN;
	else if (showing->reasons->count)
		*status = STATUS_INCOMPLETE;
	TRY(output_open(job->output, &output));

	bool is_said = format->show == show_table && output_joins_messages(output);

	showing->output = output;
	showing->noise = job->noise;
	showing->unchanged = job->unchanged;
	showing->settings = &job->settings;
	if (show)
		show(showing);
	else
		TRY(format->write(showing));
	TRY(output_commit(output));
	if (!is_said)
		print_findings(showing);
	return NULL;
}

bool gate_tells_why(const struct gate_job *job)
{
	return job->loader.causes == CAUSES_LATER && job->format->show != show_csv;
}

struct error *gate_decide(struct gate_job *job, enum status *status)
{
	comparison_judge(job->comparison, &job->policy);

	SCOPED(showing) struct showing showing = showing_of_comparison(job->comparison);

	if (gate_tells_why(job))
		comparison_why(&job->loader, job->comparison, &showing.why);
	progress_clear();
	return gate_show(job, &showing, status);
}
