/* The lines that are no record: marks of lost events, and what the tools print around records. */
#ifndef FORMATS_INPUT_TEXT_NONRECORD_LINES_H
#define FORMATS_INPUT_TEXT_NONRECORD_LINES_H

#include "formats/input/text/scan.h"

/* No tool prints this mark. It stands for a torn line in the repaired copy of a console's log. */
#define LOSS_ON_ANY_CPU "CPU:? [LOST EVENTS]"

struct loss_mark {
	struct scan instance; /* empty for the top buffer */
	uint64_t cpu;
	uint64_t count; /* 0 if it does not say */
};

bool nonrecord_is_loss(struct scan line, struct loss_mark *ret);
/* For what follows the columns of perf's own records. Only a loss gives a count. */
bool nonrecord_is_perf_record(struct scan rest, bool *is_loss, uint64_t *count);
/* Headers, comments, stack traces and rulers. */
bool nonrecord_is_expected(struct scan line);
/* Whether TEXT has the line with which the kernel starts each dump of its buffer. */
bool nonrecord_has_header(struct scan text);
/* A run of zero bytes, which is what a file system leaves of data that it never wrote. */
bool nonrecord_has_hole(struct scan text);
/* Quick, and true of any TEXT that has a loss or a hole in it. */
bool nonrecord_may_tell_of_loss(struct scan text);

#endif
