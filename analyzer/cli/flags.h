/* Command-line options as data: one table drives both the parser and --help. */
#ifndef ANALYZER_CLI_FLAGS_H
#define ANALYZER_CLI_FLAGS_H

#include <stdbool.h>

#include "util/output.h"

struct flag {
	const char *name; /* without its dashes; NULL ends a table */
	char letter; /* or 0 */
	const char *argument; /* its name in the help; NULL if it takes none */
	const char *help;
	/* An error gets the flag's name put in front. VALUE lives as long as the program. */
	struct error *(*set)(void *target, const char *value);
	/* With no `set`: where in the target its value goes, or a bool that becomes true. */
	size_t offset;
};

struct flag_group {
	const struct flag *flags; /* NULL ends a list of groups */
	void *target;
};

struct command_line {
	const char *command;
	const struct flag_group *groups;
	/* Takes each argument that is no option, in its place among them. */
	struct error *(*positional)(void *target, const char *argument);
	void *target;
	bool wants_help; /* set by -h or --help, which end the parse */
};

/* ARGV holds what follows the command's name. Names are never abbreviated: scripts outlive us. */
struct error *flags_parse(struct command_line *line, int argc, char **argv) MUST_CHECK;
/* The "Options:" part of the help. */
void flags_describe(const struct flag_group *groups, struct output *output);

#endif
