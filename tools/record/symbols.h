/* The part of /proc/kallsyms that a recording needs. The whole table takes several megabytes. */
#ifndef TOOLS_RECORD_SYMBOLS_H
#define TOOLS_RECORD_SYMBOLS_H

#include "util/text.h"

enum symbol_kind {
	SYMBOLS_OF_VARIABLES = 1, /* They name locks. */
	SYMBOLS_OF_FUNCTIONS = 2, /* They name stack frames, callbacks and call sites. */
};

/* Appends the lines for KINDS, a set of the above. False if the kernel hides its addresses. */
bool symbols_copy(struct text *to, unsigned int kinds);

#endif
