/* The text that defines a user's own metric: NAME=TABLE OPTIONS. */
#ifndef ANALYZER_GATE_DEFINITION_H
#define ANALYZER_GATE_DEFINITION_H

#include "util/error.h"

/* Starts zeroed; declare it SCOPED(definition). */
struct definition {
	char *name;
	VECTOR(char *) words; /* the table, then its options; there is at least one */
	char *command; /* the words, spaced and quoted in one way however they were typed */
};

/* Quotes keep spaces in a word, as in a shell. */
struct error *definition_parse(const char *text, struct definition *ret) MUST_CHECK;
/* The same for a TEXT with no "NAME=", which may have no word. */
struct error *definition_split(const char *text, struct definition *ret) MUST_CHECK;
void definition_scope_end(struct definition *definition);

#endif
