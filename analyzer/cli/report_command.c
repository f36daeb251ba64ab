/* ftally report: one pass to a folder of CSV files, a workbook and a page of charts. */
#include "analyzer/cli/command.h"
#include "analyzer/cli/help.h"
#include "analyzer/cli/stall_choice.h"
#include "analyzer/engine/kallsyms_file.h"
#include "analyzer/report/commands.h"
#include "analyzer/report/report.h"
#include "util/text.h"

struct choices {
	struct settings *settings;
	const char *trace, *folder;
	bool strict;
	struct given_flags given;
};

static void choices_scope_end(struct choices *choices)
{
	free(choices->given.at);
}

static struct error *set_trace(void *target, const char *path)
{
	struct choices *choices = target;

	if (choices->trace)
		return error_new("a report is of one trace, and '%s' is a second; to set runs side "
				 "by side, use 'ftally compare --format html'",
				 path);
	choices->trace = path;
	return NULL;
}

static const struct flag report_flags[] = {
	{ "output", 'o', "DIR", "the folder to write into; it may exist",
	  .offset = offsetof(struct choices, folder) },
	{ "input", 'i', "FILE", "the trace; the same as TRACE", set_trace },
	{ "strict", 0, NULL, "lost events make the exit status 3",
	  .offset = offsetof(struct choices, strict) },
	{ NULL },
};

static struct error *print_help(const struct flag_group *groups)
{
	SCOPED(output) struct output *output = NULL;

	TRY(output_open(NULL, &output));
	output_text(output,
		    "Usage: ftally report [OPTIONS] [TRACE] -o DIR\n\n"
		    "Reads TRACE (by default " DEFAULT_TRACE "), and writes into DIR:\n"
		    "  TABLE.csv    each table that the trace can give, as its command prints it\n"
		    "  metrics.csv  the run's metrics, for compare and check\n"
		    "  report.xlsx  a summary, and a sheet with charts for each table\n"
		    "  report.html  the charts on one time axis, in a file that needs no network\n"
		    "TRACE is read once, unless its end shows that a table needs another pass.\n"
		    "An earlier report in DIR is replaced whole or not at all. Other files stay as "
		    "they are.\n\n");
	flags_describe(groups, output);
	output_text(output, "\nExamples:\n"
			    "  ftally report trace.dat -o report\n"
			    "      the whole recording, in steps of 100 ms\n"
			    "  ftally report trace.dat -o stall -I 5ms --from 17.2 --to 17.7\n"
			    "      a close look at half a second of it\n");
	return output_commit(output);
}

/* Appends those of the GIVEN options that GROUPS have, as words for a shell. */
static void add_options_among(const struct given_flags *given, const struct flag_groups *groups,
			      struct text *command)
{
	VECTOR_EACH(each, given) {
		if (!flag_groups_have(groups, each->flag))
			continue;
		text_printf(command, " --%s", each->flag->name);
		if (each->value)
			command_add_word(command, each->value);
	}
}

static void add_table_options(void *context, const struct analysis *table, struct text *command)
{
	struct choices *choices = context;
	SCOPED(free) struct flag_groups groups = { 0 };

	flag_groups_add(&groups, interval_flags, choices->settings);
	flag_groups_add(&groups, window_flags, choices->settings);
	flag_groups_add_sets(&groups, table->options, choices->settings);
	flag_groups_add(&groups, symbol_flags, choices->settings);
	add_options_among(&choices->given, &groups, command);
}

static struct error *make_report(struct choices *choices, enum status *status)
{
	const char *trace = choices->trace ? choices->trace : DEFAULT_TRACE;
	SCOPED(report) struct report *report = NULL;
	SCOPED(notes) struct notes warnings = { 0 };
	SCOPED(free) struct flag_groups of_stalls = { 0 };
	SCOPED(free) struct text for_stalls = { 0 };

	flag_groups_add_stall_tables(&of_stalls, choices->settings);
	add_options_among(&choices->given, &of_stalls, &for_stalls);
	TRY(report_create(
		trace, choices->settings,
		(struct repeated_options){ for_stalls.at ?: "", add_table_options, choices },
		&report));
	print_run_warnings(trace, report->results);
	TRY(report_write(report, choices->folder, &warnings));
	print_warnings(NULL, &warnings);
	if (results_is_incomplete(report->results, choices->strict))
		*status = STATUS_INCOMPLETE;
	return NULL;
}

static struct error *report_main(int argc, char **argv, enum status *status)
{
	SCOPED(settings) struct settings settings = { 0 };
	SCOPED(choices) struct choices choices = { &settings };
	SCOPED(free) struct flag_groups groups = { 0 };

	settings_init(&settings);
	settings.progress = progress_show;
	flag_groups_add(&groups, report_flags, &choices);
	flag_groups_add_all_tables(&groups, &settings);

	struct command_line line = { "report", groups.at, set_trace, &choices,
				     .given = &choices.given };

	TRY(flags_parse(&line, argc, argv));
	if (line.wants_help)
		return print_help(groups.at);
	if (!choices.folder || !*choices.folder || text_equal(choices.folder, "-"))
		return error_new("a report is a folder of files: name one, as in '-o report'");
	return make_report(&choices, status);
}

const struct command report_command = {
	"report",
	"every table at once, with a workbook and a page of charts",
	report_main,
};
