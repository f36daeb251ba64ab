/* Temporary files have no name, so nothing is left behind however the program ends. */
#ifndef UTIL_TEMPORARY_H
#define UTIL_TEMPORARY_H

#include <stdbool.h>
#include <stddef.h>

/* $TMPDIR, or /tmp. */
const char *temporary_folder(void);
/* A descriptor for reading and writing, or -1 with errno set. */
int temporary_open(void);
/* False, with errno set, unless all the bytes were written. */
bool temporary_append(int fd, const void *bytes, size_t size);

#endif
