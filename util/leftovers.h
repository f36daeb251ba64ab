/*
 * Temporary files and folders that need a name. SIGKILL or a power cut leaves them behind, so a
 * later run removes them. It knows them by their name, and by the lock that died with their owner.
 */
#ifndef UTIL_LEFTOVERS_H
#define UTIL_LEFTOVERS_H

#include <stdbool.h>

/* "FOLDER/.ftally-PID-NUMBER", with a new number each time. The caller frees it. */
char *leftover_name(const char *folder);
/* Marks a file or folder as in use while FD is open. False if it was swept away just before. */
bool leftover_claim(int fd);
/* Removes from FOLDER what programs that have ended left there. */
void leftovers_sweep(const char *folder);
/* Removes a file, or a folder with the files in it. */
void leftover_remove(const char *path);

#endif
