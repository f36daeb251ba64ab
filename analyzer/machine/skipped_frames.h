/* The kernel functions that every wait passes through, and that say nothing of who waited. */
#ifndef ANALYZER_MACHINE_SKIPPED_FRAMES_H
#define ANALYZER_MACHINE_SKIPPED_FRAMES_H

#include <stdbool.h>

/* NAME has no suffix of the compiler's, such as ".isra.0". */
bool function_is_skipped(const char *name);
/* Whether it is one of those that only log an event. */
bool function_is_tracing(const char *name);

#endif
