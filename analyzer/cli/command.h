/* What the commands share: exit statuses, common options, and messages. */
#ifndef ANALYZER_CLI_COMMAND_H
#define ANALYZER_CLI_COMMAND_H

#include "analyzer/cli/flags.h"
#include "analyzer/engine/run.h"
#include "util/output.h"

enum status {
	STATUS_DONE,
	STATUS_LIMIT_BROKEN,
	STATUS_FAILED, /* what a returned error means */
	STATUS_INCOMPLETE,
};

/* ARGV holds what follows the command's name; *STATUS starts as STATUS_DONE. */
struct command {
	const char *name, *summary;
	struct error *(*main)(int argc, char **argv, enum status *status);
};

extern const struct command info_command, explain_command, export_command, metrics_command,
	compare_command, check_command, history_command, report_command;

/* The target of each of these is a struct settings. */
extern const struct flag interval_flags[]; /* --interval */
extern const struct flag window_flags[]; /* --from, --to, --length */
extern const struct flag thread_flags[]; /* --jobs */

/* Each --where. Free `at`. */
struct conditions_typed {
	const char **at;
	size_t count, capacity;
};

/* The `set` of --where, and those of --worst and --longer-than, which fill a struct query_text. */
struct error *add_condition(void *conditions, const char *value) MUST_CHECK;
struct error *set_worst(void *query, const char *value) MUST_CHECK;
struct error *set_longer_than(void *query, const char *value) MUST_CHECK;

/* Adds the options of a command that makes every table: those above, and the tables' own. */
void flag_groups_add_all_tables(struct flag_groups *groups, struct settings *settings);

#define DEFAULT_TRACE "trace.dat"

/* These refuse an OUTPUT, which may be NULL, whose name promises a workbook, or that is INPUT. */
struct error *check_not_workbook(const char *output) MUST_CHECK;
struct error *check_not_overwritten(const char *output, const char *input) MUST_CHECK;

/* These go to standard error, with control characters escaped. TRACE may be NULL. */
void print_failure(const struct error *error);
void print_warning(const char *trace, const char *warning);
void print_warnings(const char *trace, const struct notes *warnings);
/* The recording's warnings, then the run's. */
void print_run_warnings(const char *trace, const struct results *results);

/* For settings.progress: a bar on a terminal once a run has taken a second. Messages clear it. */
void progress_show(uint64_t done, uint64_t total);
/* For a command that reads an unknown number of traces: a numbered bar for each pass. */
void progress_show_each(uint64_t done, uint64_t total);
void progress_clear(void);

#endif
