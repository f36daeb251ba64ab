/* The names that a mistyped one was most likely meant to be. */
#ifndef UTIL_NEAREST_H
#define UTIL_NEAREST_H

#include <stddef.h>

/* "a, b or c", nearest first, for the caller to free. NULL if none of NAMES is near TYPED. */
char *nearest_names(const char *typed, const char *const *names, size_t count);

#endif
