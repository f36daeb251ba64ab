/* The commands that a report offers, for a POSIX shell. */
#ifndef ANALYZER_REPORT_COMMANDS_H
#define ANALYZER_REPORT_COMMANDS_H

#include "analyzer/explain/stall.h"

/* Appends a space and WORD, in quotes if it needs them. */
void command_add_word(struct text *command, const char *word);
/* Appends the trace, or a word for the reader to replace if it came from standard input. */
void command_add_trace(struct text *command, const char *trace);
/* Appends the options by which `explain` and `export` choose STALL and no other. */
void command_add_stall(struct text *command, const struct stall *stall,
		       const struct recording *recording);

#endif
