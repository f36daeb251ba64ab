/*
 * A recording that `ftally export` has cut from a longer one. Outside its window it has only the
 * few records that tell what was going on at the window's ends, so nothing there may be summed.
 */
#ifndef FORMATS_EVENTS_CUTTING_H
#define FORMATS_EVENTS_CUTTING_H

#include "util/text.h"

/* A format with no better place has the description within so many bytes of its start. */
#define CUTTING_HEAD_SIZE 256

/* All zero for a whole recording. */
struct cutting {
	int64_t start, end; /* the window */
	int64_t whole_from; /* No record is missing from here to `end`. */
	int64_t first,
		last; /* of the whole recording, to which what is open at both ends reaches */
};

/* The caller frees it. */
char *cutting_text(const struct cutting *cutting);
/* Leaves CUTTING alone unless the SIZE bytes hold such a text. */
void cutting_load(struct cutting *cutting, const char *bytes, size_t size);

#endif
