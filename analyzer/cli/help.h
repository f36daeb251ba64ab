/* The help texts, made from the same declarations that drive the program. */
#ifndef ANALYZER_CLI_HELP_H
#define ANALYZER_CLI_HELP_H

#include "analyzer/cli/flags.h"
#include "analyzer/declare/analysis.h"
#include "util/output.h"

/* One entry of a list: TERM, and TEXT wrapped in a column beside it. */
void help_item(struct output *output, const char *term, const char *text);
/* The "Options:" part of a help text. */
void flags_describe(const struct flag_group *groups, struct output *output);
struct error *help_for_table(const struct analysis *analysis,
			     const struct flag_group *groups) MUST_CHECK;

#endif
