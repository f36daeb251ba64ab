/* Temporary files have no name, so nothing is left behind however the program ends. */
#ifndef UTIL_TEMPORARY_H
#define UTIL_TEMPORARY_H

#include <stdbool.h>
#include <stddef.h>

/* $TMPDIR, or /tmp. */
const char *temporary_folder(void);
/* A descriptor for reading and writing, or -1 with errno set. */
int temporary_open_in(const char *folder);

static inline int temporary_open(void)
{
	return temporary_open_in(temporary_folder());
}

/*
 * Makes a private folder, and gives its path for the caller to free. Returns a descriptor, or -1
 * with errno set. Once that is closed and the program has ended, a later run may remove the folder.
 */
int temporary_make_folder(char **path);
/* False, with errno set, unless all the bytes were written. */
bool temporary_append(int fd, const void *bytes, size_t size);

#endif
