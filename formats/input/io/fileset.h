/* Files by name: those of a directory, or those that came out of a wrapper. */
#ifndef FORMATS_INPUT_IO_FILESET_H
#define FORMATS_INPUT_IO_FILESET_H

#include <stdbool.h>

#include "formats/input/io/spool.h"

#define MEMBERS_MAX 250000

struct member {
	char *path; /* from the folder's top, with no "./" in front */
	struct source source; /* a directory's files are opened by fileset_open() */
	bool cut; /* its end is missing */
};

struct fileset {
	VECTOR(struct member) members;
	size_t entries; /* of any kind, met so far */
	char *directory; /* NULL unless the files are on disk */
	struct spool *spool; /* holds the members that had to be unpacked */
	char *damage; /* what is wrong with the wrapper, or NULL */
	bool incomplete; /* more members may have followed */
};

void fileset_destroy(struct fileset *folder);
DEFINE_SCOPED(fileset)

/* Counts one entry against MEMBERS_MAX. */
struct error *fileset_count_entry(struct fileset *folder) MUST_CHECK;
void fileset_add(struct fileset *folder, const char *path, struct source source, bool cut);
/*
 * Sorts the members by path, as fileset_find() needs. Of several with one path, the last is kept.
 */
void fileset_sort(struct fileset *folder);
/* The member whose path is PREFIX and then NAME, or NULL. */
struct member *fileset_find(const struct fileset *folder, const char *prefix, const char *name);

/* Lists DIRECTORY's own files, and all below the folders that match SUBFOLDERS, up to a NULL. */
struct error *fileset_scan(const char *directory, const char *const *subfolders,
			   struct fileset **ret) MUST_CHECK;
/* Makes MEMBER's source readable until fileset_close() or the folder's end. */
struct error *fileset_open(const struct fileset *folder, struct member *member) MUST_CHECK;
void fileset_close(const struct fileset *folder, struct member *member);

/* Refuses the kernel's own tracefs: reading its buffers would empty them, and then wait forever. */
struct error *refuse_live_tracefs(const char *path) MUST_CHECK;

#endif
