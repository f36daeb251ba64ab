#include "analyzer/cli/gate.h"

#include <sys/stat.h>
#include <unistd.h>

#include "analyzer/gate/show.h"
#include "analyzer/report/comparison_page.h"
#include "util/text.h"

static const struct gate_format {
	const char *name;
	void (*show)(const struct showing *showing);
	/* In place of `show`, for one that can fail. */
	struct error *(*write)(const struct comparison *comparison, struct output *output);
} formats[] = {
	{ "table", show_table }, { "csv", show_csv },
	{ "json", show_json },	 { "markdown", show_markdown },
	{ "junit", show_junit }, { "html", NULL, comparison_page_write },
};

static struct error *find_format(const char *name, const struct gate_format **ret)
{
	SCOPED(free) struct text list = { 0 };

	for (*ret = formats; *ret < formats + COUNT_OF(formats); ++*ret) {
		if (text_equal((*ret)->name, name))
			return NULL;
		text_list(&list, "%s", (*ret)->name);
	}
	return error_new("'%s' is not a format of the gate; they are %s", name, list.at);
}

void gate_job_init(struct gate_job *job)
{
	settings_init(&job->settings);
	job->settings.progress = progress_show;
	job->policy.max_lost = DEFAULT_MAX_LOST;
	job->comparison = comparison_create();
	job->loader =
		(struct loader){ &job->settings, &job->comparison->warnings, print_run_warnings };
	job->format = formats[0].name;
}

void gate_job_scope_end(struct gate_job *job)
{
	comparison_destroy(job->comparison);
	rules_scope_end(&job->policy.rules);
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

static struct error *add_limit(void *target, const char *text)
{
	return rules_add(&((struct gate_job *)target)->policy.rules, text);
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

static struct error *set_format(void *target, const char *name)
{
	const struct gate_format *format;

	((struct gate_job *)target)->format = name;
	return find_format(name, &format);
}

const struct flag gate_input_flags[] = {
	{ "input", 'i', "FILE", "the trace; the default is " DEFAULT_TRACE, add_run },
	{ 0 },
};

const struct flag gate_rule_flags[] = {
	{ "limit", 0, "RULE", "a rule such as 'rt.runtime[motor] <= 150ms/s'; may be repeated",
	  add_limit },
	{ "limits", 0, "FILE", "one rule a line, and # comments; may be repeated",
	  add_limits_file },
	{ "max-lost", 0, "PERCENT", "the share of a run that may be unknown; the default is 5%",
	  set_max_lost },
	{ "format", 0, "FORMAT", "table (the default), csv, json, markdown, junit or html",
	  set_format },
	{ 0 },
};

const struct flag gate_output_flags[] = {
	{ "output", 'o', "FILE", "write to FILE, which is replaced whole or not at all",
	  .offset = offsetof(struct gate_job, output) },
	{ 0 },
};

static void describe_metrics(struct output *output)
{
	output_printf(output, "\nMetrics, with the floor of each that is gated by default:\n");
	for (const struct metric *metric = metric_catalog; metric->name; metric++) {
		output_printf(output, "  %-21s %-5s %s", metric->name,
			      dimension_unit(metric->dimension), metric->help);
		if (metric->traits & METRIC_GATED)
			output_printf(output, " (%s)",
				      quantity_text(metric->floor, metric->dimension).at);
		output_text(output, "\n");
	}
}

static struct error *print_help(const struct gate_usage *usage, const struct flag_group *groups)
{
	SCOPED(output) struct output *output = NULL;

	TRY(output_open(NULL, &output));
	output_printf(output, "Usage: ftally %s %s\n\n%s\n", usage->command, usage->synopsis,
		      usage->description);
	flags_describe(groups, output);
	describe_metrics(output);
	output_printf(output, "\nExamples:\n%s", usage->examples);
	return output_commit(output);
}

struct error *gate_parse(struct gate_job *job, const struct gate_usage *usage, int argc,
			 char **argv, bool *done)
{
	struct flag_group groups[COUNT_OF(usage->flags) + 5] = { 0 }, *next = groups;
	struct command_line line = { usage->command, groups, add_run, job };

	for (size_t i = 0; i < COUNT_OF(usage->flags) && usage->flags[i]; i++)
		*next++ = (struct flag_group){ usage->flags[i], job };
	*next++ = (struct flag_group){ window_flags, &job->settings };
	*next++ = (struct flag_group){ frequency_flags, &job->settings };
	*next++ = (struct flag_group){ pair_flags, &job->settings };
	*next = (struct flag_group){ thread_flags, &job->settings };
	TRY(flags_parse(&line, argc, argv));
	*done = line.wants_help;
	if (*done)
		return print_help(usage, groups);
	TRY(check_not_workbook(job->output));
	VECTOR_EACH(path, &job->limits_files) {
		TRY(check_not_overwritten(job->output, *path));
		TRY(load_rules(&job->loader, *path, &job->policy.rules));
	}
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
	return load_check_alike(&job->loader, comparison);
}

struct error *gate_load_one(struct gate_job *job, const char *command)
{
	if (!job->runs[SIDE_NEW].count)
		TRY(add_run(job, DEFAULT_TRACE));
	if (job->runs[SIDE_NEW].count == 1)
		TRY(gate_load(job));
	if (job->comparison->runs[SIDE_NEW].count != 1)
		return error_new("'%s' takes one run: call it for each, or see 'ftally compare'",
				 command);
	return NULL;
}

/* Whether whoever reads the messages also sees the output. */
static bool output_joins_messages(const struct output *output)
{
	struct stat data, messages;

	return !fstat(output->fd, &data) && !fstat(STDERR_FILENO, &messages) &&
	       data.st_dev == messages.st_dev && data.st_ino == messages.st_ino;
}

static void print_findings(const struct comparison *comparison)
{
	SCOPED(free) char *summary = comparison_summary(comparison);

	VECTOR_EACH(reason, &comparison->reasons)
		print_failure(&(struct error){ *reason });
	if (comparison->outcome != OUTCOME_PASS)
		print_failure(&(struct error){ summary });
}

struct error *gate_decide(struct gate_job *job, enum status *status)
{
	static const enum status statuses[] = { [OUTCOME_PASS] = STATUS_DONE,
						[OUTCOME_FAIL] = STATUS_LIMIT_BROKEN,
						[OUTCOME_UNDECIDED] = STATUS_INCOMPLETE };
	SCOPED(output) struct output *output = NULL;
	struct comparison *comparison = job->comparison;
	const struct gate_format *format;

	comparison_judge(comparison, &job->policy);
	VECTOR_EACH(warning, &comparison->warnings)
		print_warning(NULL, *warning);
	TRY(find_format(job->format, &format));
	TRY(output_open(job->output, &output));

	bool is_said = format->show == show_table && output_joins_messages(output);

	if (format->show)
		format->show(&(struct showing){ comparison, output, job->unchanged });
	else
		TRY(format->write(comparison, output));
	TRY(output_commit(output));
	if (!is_said)
		print_findings(comparison);
	*status = statuses[comparison->outcome];
	return NULL;
}
