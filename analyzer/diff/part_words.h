/* A part of a change in words. */
#ifndef ANALYZER_DIFF_PART_WORDS_H
#define ANALYZER_DIFF_PART_WORDS_H

#include "analyzer/diff/main_part.h"

/* Appends PATTERN with NAME in place of its {}. */
void word_pattern(const char *pattern, const char *name, struct text *text);
/* "in lookup, waiting for janitor, which was running" */
void word_part(const struct subject_change *subject, const struct named_part *named,
	       struct text *text);
/* What to record to learn more of that part, or NULL. */
const char *part_advice(const struct subject_change *subject, const struct named_part *named);

#endif
