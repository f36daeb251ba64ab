/* The commands that print one table: their command line, and carrying it out. */
#ifndef ANALYZER_CLI_TABLE_COMMAND_H
#define ANALYZER_CLI_TABLE_COMMAND_H

#include "analyzer/cli/command.h"
#include "formats/output/writer.h"

struct table_options {
	const struct given_flags *inherited; /* may be NULL; see struct command_line */
	struct settings settings;
	struct query_text typed;
	bool total;
	struct conditions_typed where;
	struct query *query;
	const struct output_format *format;
	const struct time_unit *unit; /* NULL leaves it to the format */
	const char *output;
	bool strict, wall_clock;
	VECTOR(const char *) traces;
};

/* Leaves `query` NULL if the user asked for help, which it prints. */
struct error *table_options_parse(struct table_options *options, const struct analysis *analysis,
				  int argc, char **argv) MUST_CHECK;
void table_options_scope_end(struct table_options *options);

struct error *table_main(const struct analysis *analysis, int argc, char **argv,
			 enum status *status) MUST_CHECK;

#endif
