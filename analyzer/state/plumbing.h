/* The kernel functions that every wait passes through, and that say nothing of who waited. */
#ifndef ANALYZER_STATE_PLUMBING_H
#define ANALYZER_STATE_PLUMBING_H

#include <stdbool.h>

/* NAME has no suffix of the compiler's, such as ".isra.0". */
bool function_is_plumbing(const char *name);

#endif
