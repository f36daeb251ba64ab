/* ftally-record's command line. */
#include <ctype.h>

#include "analyzer/cli/command.h"
#include "analyzer/cli/help.h"
#include "tools/record/say.h"
#include "tools/record/session.h"
#include "util/descriptors.h"
#include "util/text.h"

#define DEFAULT_BUFFER_KB 2048
#define BUFFER_KB_MIN 16
#define BUFFER_KB_MAX (1 << 22)
#define DEFAULT_LAST (5 * NS_PER_S)
#define LAST_MIN (50 * NS_PER_MS)
#define DEFAULT_MAX_SIZE (64 << 20)
#define MAX_SIZE_MIN (64 << 10)
#define CAPTURES_MAX 100000

struct arguments {
	struct wishes wishes;
	bool list, version;
};

static struct error *set_tables(void *target, const char *value)
{
	return plan_add_tables(&((struct arguments *)target)->wishes.plan, value);
}

static struct error *set_event(void *target, const char *value)
{
	return plan_add_extra(&((struct arguments *)target)->wishes.plan, value, false);
}

static struct error *set_stack(void *target, const char *value)
{
	return plan_add_extra(&((struct arguments *)target)->wishes.plan, value, true);
}

static struct error *set_probe(void *target, const char *value)
{
	return plan_add_probe(&((struct arguments *)target)->wishes.plan, value);
}

static struct error *set_duration(void *target, const char *value)
{
	struct wishes *wishes = &((struct arguments *)target)->wishes;

	TRY(duration_parse(value, &wishes->duration));
	return wishes->duration > 0 ? NULL : error_new("'%s' leaves no time to record", value);
}

static struct error *set_buffer(void *target, const char *value)
{
	int64_t kb;

	TRY(number_parse(value, BUFFER_KB_MIN, BUFFER_KB_MAX, &kb));
	((struct arguments *)target)->wishes.buffer_kb = kb;
	return NULL;
}

static struct error *set_last(void *target, const char *value)
{
	TRY(duration_parse(value, target));
	return *(int64_t *)target >= LAST_MIN ? NULL : error_new("'%s' is less than 50ms", value);
}

static struct error *set_size(void *target, const char *value)
{
	static const char letters[] = "KMG";
	const char *unit = value + strspn(value, "0123456789."), *at = value;
	const char *letter = *unit ? strchr(letters, toupper((unsigned char)*unit)) : NULL;

	if (!letter ||
	    (unit[1] && strcasecmp(unit + 1, "B") != 0 && strcasecmp(unit + 1, "iB") != 0) ||
	    !number_scan_scaled(&at, 1024LL << 10 * (letter - letters), target) || at != unit)
		return error_new("'%s' is not a size such as 512K, 64M or 1.5G", value);
	return *(int64_t *)target >= MAX_SIZE_MIN ? NULL
						  : error_new("'%s' is less than 64K", value);
}

static struct error *set_captures(void *target, const char *value)
{
	return number_parse(value, 1, CAPTURES_MAX, target);
}

static struct error *add_trigger(void *target, const char *value)
{
	struct wishes *wishes = &((struct arguments *)target)->wishes;
	struct trigger *trigger;

	TRY(trigger_parse(value, &trigger));
	*VECTOR_PUSH(&wishes->triggers) = trigger;
	if (trigger->kind == ON_STALL)
		*VECTOR_PUSH(&wishes->plan.required) = trigger->choice.table;
	return NULL;
}

static struct error *refuse_positional(void *target UNUSED, const char *argument)
{
	return error_new("unexpected '%s': a command to run goes after --, and the file after -o",
			 argument);
}

static const struct flag flags[] = {
	{ "output", 'o', "FILE", "the file to write, or - for standard output (default: trace.dat)",
	  .offset = offsetof(struct arguments, wishes.output) },
	{ "for", 0, "TABLE,...", "record what these tables need, or explain or code (default: all)",
	  set_tables },
	{ "event", 'e', "SYSTEM[:EVENT]", "record this too; without --for, only this", set_event },
	{ "stack", 0, "SYSTEM[:EVENT]", "like --event, and with the kernel's stack at each record",
	  set_stack },
	{ "probe", 0, "[NAME=]FUNCTION", "record each call of a kernel function as a span",
	  set_probe },
	{ "duration", 'd', "DURATION", "stop after this long, such as 10s", set_duration },
	{ "last", 0, "DURATION",
	  "keep only this much of the past, in memory, and write it at the end", set_last,
	  .offset = offsetof(struct arguments, wishes.last) },
	{ "max-size", 0, "SIZE", "the most memory for that past (default: 64M)", set_size,
	  .offset = offsetof(struct arguments, wishes.max_size) },
	{ "stop-on", 0, "TRIGGER",
	  "stop at 'TABLE OPTIONS' as for explain --of, at marker:TEXT or at tracing-off; implies --last 5s; may be repeated",
	  add_trigger },
	{ "captures", 0, "N", "go on after a stop, up to N numbered files", set_captures,
	  .offset = offsetof(struct arguments, wishes.captures) },
	{ "buffer", 'b', "KIB", "the kernel's buffer for each CPU (default: 2048)", set_buffer },
	{ "temp-dir", 0, "DIR", "where the data waits (default: beside FILE, else $TMPDIR)",
	  .offset = offsetof(struct arguments, wishes.temp_folder) },
	{ "list", 0, NULL, "print the events that would be recorded, and record nothing",
	  .offset = offsetof(struct arguments, list) },
	{ "version", 0, NULL, "print the version", .offset = offsetof(struct arguments, version) },
	{},
};

static void describe(const struct flag_group *groups, struct output *output)
{
	output_text(output, "Usage: ftally-record [OPTIONS] [-d DURATION | -- COMMAND...]\n\n"
			    "Records the kernel events that ftally's tables need, until the time\n"
			    "is up, COMMAND ends or Ctrl-C is pressed.\n\n");
	flags_describe(groups, output);
	output_text(output, "\nTables:\n");
	for (const struct analysis *const *table = analyses; *table; table++)
		help_item(output, (*table)->name, (*table)->summary);
	output_text(
		output,
		"\nExamples:\n"
		"  ftally-record -o run.dat --for rt,freq -d 10s\n"
		"      ten seconds of scheduling and frequencies\n"
		"  ftally-record -o run.dat --for locks -- ./benchmark\n"
		"      btrfs locks for as long as a program runs\n"
		"  ftally-record --for locks --stack btrfs:btrfs_tree_lock --probe btrfs_sync_file -d 5s\n"
		"      the same, with the code that takes write locks, and each fsync as a span\n"
		"  ftally-record --stop-on 'periodic --where comm=servo' -o miss.dat\n"
		"      wait for that thread to miss a deadline, and keep the five seconds before\n");
}

/* For the options that only print. */
static struct error *answer(const struct command_line *line, const struct arguments *arguments)
{
	SCOPED(output) struct output *output = NULL;

	TRY(output_open(NULL, &output));
	if (line->wants_help)
		describe(line->groups, output);
	else if (arguments->version)
		output_text(output, "ftally-record " FTALLY_VERSION "\n");
	else
		plan_list(&arguments->wishes.plan, output);
	return output_commit(output);
}

static struct error *settle_flight(struct wishes *wishes)
{
	int64_t threshold = 0;

	VECTOR_EACH(trigger, &wishes->triggers)
		threshold = MAX(threshold, trigger_threshold(*trigger));
	if (wishes->triggers.count && !wishes->last)
		wishes->last = MAX(DEFAULT_LAST, 2 * MIN(threshold, TIME_MAX / 8));
	if (wishes->last && wishes->last <= threshold)
		return error_new("--last is too short to hold a stall of more than %s",
				 duration_text(threshold).at);
	if (wishes->max_size && !wishes->last)
		return error_new("--max-size needs --last or --stop-on");
	if (wishes->captures && !wishes->triggers.count)
		return error_new("--captures needs --stop-on");
	if (wishes->captures && goes_to_stdout(wishes))
		return error_new("--captures writes several files, so it needs -o FILE");
	wishes->max_size = wishes->max_size ?: DEFAULT_MAX_SIZE;
	return NULL;
}

static struct error *run(struct arguments *arguments, int argc, char **argv, int *status)
{
	const struct flag_group groups[] = { { flags, arguments }, {} };
	struct command_line line = { "ftally-record", groups, refuse_positional };
	struct wishes *wishes = &arguments->wishes;
	int options = 0;

	TRY(standard_descriptors_reserve());
	while (options < argc && !text_equal(argv[options], "--"))
		options++;
	TRY(flags_parse(&line, options, argv));
	TRY(plan_complete(&wishes->plan));
	if (line.wants_help || arguments->version || arguments->list)
		return answer(&line, arguments);
	if (options < argc)
		wishes->command = argv + options + 1;
	if (wishes->command && !*wishes->command)
		return error_new("no command follows --");
	if (wishes->command && wishes->duration)
		return error_new("give either --duration or a command; "
				 "'-- timeout 10 COMMAND' limits a command's time");
	TRY(settle_flight(wishes));
	*status = session_run(wishes);
	return NULL;
}

int main(int argc, char **argv)
{
	struct arguments arguments = {
		.wishes = { .output = DEFAULT_TRACE, .buffer_kb = DEFAULT_BUFFER_KB },
	};
	int status = STATUS_DONE;

	if (say_error(run(&arguments, argc - 1, argv + 1, &status)))
		status = STATUS_FAILED;
	plan_deinit(&arguments.wishes.plan);
	VECTOR_EACH(trigger, &arguments.wishes.triggers)
		trigger_destroy(*trigger);
	free(arguments.wishes.triggers.at);
	return status;
}
