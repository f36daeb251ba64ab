/* The parser of command lines, which tables of `struct flag` drive. */
#ifndef ANALYZER_CLI_FLAGS_H
#define ANALYZER_CLI_FLAGS_H

#include "analyzer/declare/settings.h"

struct flag_group {
	const struct flag *flags; /* NULL ends a list of groups */
	void *target;
};

/* Free `at`. */
struct flag_groups {
	struct flag_group *at; /* always ends with a NULL group */
	size_t count, capacity;
};

void flag_groups_add(struct flag_groups *groups, const struct flag *flags, void *target);
/* SETS ends with NULL, and may be NULL. Their values go into SETTINGS. */
void flag_groups_add_sets(struct flag_groups *groups, const struct option_set *const *sets,
			  struct settings *settings);
bool flag_groups_have(const struct flag_groups *groups, const struct flag *flag);

/* The options of a command line, as they were typed. Free `at`. */
struct given_flags {
	struct given_flag {
		const struct flag *flag;
		const char *value;
	} * at;
	size_t count, capacity;
};

struct command_line {
	const char *command;
	const struct flag_group *groups;
	/* Takes each argument that is no option, in its place among them. */
	struct error *(*positional)(void *target, const char *argument);
	void *target;
	/* May be NULL. Those that this command has too apply, unless it is given them itself. */
	const struct given_flags *inherited;
	struct given_flags *given; /* may be NULL: gets each option */
	bool wants_help; /* set by -h or --help, which end the parse */
};

/* ARGV holds what follows the command's name. Names are never abbreviated: scripts outlive us. */
struct error *flags_parse(struct command_line *line, int argc, char **argv) MUST_CHECK;

#endif
