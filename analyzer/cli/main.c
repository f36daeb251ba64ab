#include <signal.h>

#include "analyzer/cli/help.h"
#include "analyzer/cli/table_command.h"
#include "util/descriptors.h"
#include "util/memory_cap.h"
#include "util/text.h"

static const struct command *const commands[] = {
	&info_command,	 &explain_command, &export_command,
	&report_command, &metrics_command, &compare_command,
	&check_command,	 &history_command, NULL,
};

/* The Makefile defines a HAVE_ macro as 1 or not at all, and then it stays its own long name. */
#define QUOTED(text) #text
#define IS_DEFINED(macro) (sizeof(QUOTED(macro)) == sizeof("1"))

static void print_version(struct output *output)
{
	static const struct {
		const char *library, *feature;
		bool built_in;
	} features[] = {
		{ "libarchive", "tar, zip and xz input", IS_DEFINED(HAVE_LIBARCHIVE) },
		{ "libbabeltrace2", "CTF input, as from LTTng", IS_DEFINED(HAVE_BABELTRACE2) },
		{ "libelf", "symbols of programs, for --symfs", IS_DEFINED(HAVE_LIBELF) },
		{ "libiberty", "readable names of C++ and Rust functions",
		  IS_DEFINED(HAVE_LIBIBERTY) },
		{ "libisal", "faster reading of gzip and zlib", IS_DEFINED(HAVE_LIBISAL) },
		{ "libseccomp", "names of system calls", IS_DEFINED(HAVE_LIBSECCOMP) },
		{ "libtracecmd", "export as text", IS_DEFINED(HAVE_LIBTRACECMD) },
		{ "libxlsxwriter", "report.xlsx", IS_DEFINED(HAVE_XLSXWRITER) },
		{ "dygraphs", "report.html", IS_DEFINED(HAVE_DYGRAPHS) },
	};

	output_text(output, "ftally " FTALLY_VERSION "\n");
	for (size_t i = 0; i < COUNT_OF(features); i++)
		output_printf(output, "%s %s: %s\n", features[i].built_in ? "with" : "without",
			      features[i].library, features[i].feature);
}

static void print_overview(struct output *output)
{
	output_text(
		output,
		"Usage: ftally COMMAND [OPTIONS] [TRACE...]\n\n"
		"Turns a recorded Linux kernel trace into numbers for each interval of time, and says why the\n"
		"worst stalls took so long.\n\nTables:\n");
	for (const struct analysis *const *analysis = analyses; *analysis; analysis++)
		help_item(output, (*analysis)->name, (*analysis)->summary);
	output_text(output, "\nOther commands:\n");
	for (const struct command *const *command = commands; *command; command++)
		help_item(output, (*command)->name, (*command)->summary);
	output_text(output, "\nExit status:\n");
	help_item(output, "0", "done");
	help_item(output, "1", "compare, check or history found a regression or a broken limit");
	help_item(output, "2", "bad usage, unusable input, or output that could not be written");
	help_item(
		output, "3",
		"incomplete: a damaged or unusable file among the input, lost events under --strict, or a gate that cannot decide");
	output_text(
		output,
		"\nStart with 'ftally info TRACE'. 'ftally COMMAND --help' gives a command's options and examples,\n"
		"and 'ftally --version' the optional features.\n");
}

static struct error *print_with(void (*print)(struct output *output))
{
	SCOPED(output) struct output *output = NULL;

	TRY(output_open(NULL, &output));
	print(output);
	return output_commit(output);
}

/* NAME is NULL if there is none. */
static struct error *run_command(const char *name, int argc, char **argv, enum status *status)
{
	SCOPED(free) struct text valid = { 0 };

	for (const struct analysis *const *analysis = analyses; *analysis; analysis++) {
		if (name && text_equal(name, (*analysis)->name))
			return table_main(*analysis, argc, argv, status);
		text_list(&valid, "%s", (*analysis)->name);
	}
	for (const struct command *const *command = commands; *command; command++) {
		if (name && text_equal(name, (*command)->name))
			return (*command)->main(argc, argv, status);
		text_list(&valid, "%s", (*command)->name);
	}
	if (!name)
		return error_new("give one of the commands %s; see 'ftally --help'", valid.at);
	return error_new("there is no command '%s'; the commands are %s", name, valid.at);
}

static struct error *dispatch(int argc, char **argv, enum status *status)
{
	const char *name = argc > 1 ? argv[1] : NULL;

	if (!name)
		return run_command(NULL, 0, NULL, status);
	if (text_equal(name, "--version") || text_equal(name, "-V"))
		return print_with(print_version);
	if (text_equal(name, "help") && argc > 2)
		return run_command(argv[2], 1, (char *[]){ (char[]){ "--help" } }, status);
	if (text_equal(name, "help") || text_equal(name, "--help") || text_equal(name, "-h"))
		return print_with(print_overview);
	return run_command(name, argc - 2, argv + 2, status);
}

int main(int argc, char **argv)
{
	enum status status = STATUS_DONE;

	/* A closed pipe ends us quietly, whatever the parent ignored; a size limit is a failed
	 * write. */
	signal(SIGPIPE, SIG_DFL);
	signal(SIGXFSZ, SIG_IGN);
	memory_cap_prepare();

	SCOPED(error)
	struct error *error = standard_descriptors_reserve() ?: dispatch(argc, argv, &status);

	progress_clear();
	if (error)
		print_failure(error);
	return error ? STATUS_FAILED : (int)status;
}
