/* A stall for a person at a terminal: two sentences, and then its path as a tree. */
#ifndef ANALYZER_EXPLAIN_STORY_H
#define ANALYZER_EXPLAIN_STORY_H

#include "analyzer/explain/stall.h"
#include "util/output.h"

/* The --from and --to that it ends with lie within RECORDING. */
void story_write(const struct stall *stall, const struct recording *recording,
		 struct output *output);
/* Only its first line. */
void story_write_headline(const struct stall *stall, struct output *output);

#endif
