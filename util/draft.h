/*
 * A file that is to replace another once it is whole. Where the file system allows, it has no name
 * until then, so not even SIGKILL leaves it behind. Elsewhere it has a hidden name, and is removed
 * at a signal or an exit, or else by a later run.
 */
#ifndef UTIL_DRAFT_H
#define UTIL_DRAFT_H

#include <stdbool.h>
#include <sys/stat.h>

#include "util/memory.h"

struct draft {
	int fd; /* for reading and writing */
	char *path; /* for a library that opens files itself */
	bool is_named; /* and `path` is that name */
	char *target, *folder;
};

/*
 * These fail with errno set. OLD is the file at PATH, whose owner and mode are kept, or NULL. If
 * PATH is a link it stays one: what it points to is replaced, or created.
 */
struct draft *draft_create(const char *path, const struct stat *old);
/* Gives it a hidden name if it has none. That is the last step that a full disk can fail. */
bool draft_give_name(struct draft *draft);
bool draft_put_in_place(struct draft *draft);
/* Removes it, unless it was put in place. */
void draft_destroy(struct draft *draft);

#endif
