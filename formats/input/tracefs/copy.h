/* The files of one copy of tracefs. */
#ifndef FORMATS_INPUT_TRACEFS_COPY_H
#define FORMATS_INPUT_TRACEFS_COPY_H

#include "formats/input/io/fileset.h"
#include "formats/input/ring/ring.h"

#define HEADER_PAGE "events/header_page"
/* For a file of a few lines. */
#define SETTING_MAX_SIZE (64 << 10)

struct copy {
	struct fileset *folder;
	char *root; /* "" or the path of its top, with a slash */
	struct ring ring;
	bool lacks_cpus;
	VECTOR(struct fileset *) mended; /* pages as they were before a terminal changed them */
};

/* The text of the file PREFIX NAME, without CRs. *RET is NULL if there is no such file. */
struct error *copy_read_text(struct copy *copy, const char *prefix, const char *name, size_t limit,
			     char **ret) MUST_CHECK;
/* Fills the ring with a buffer for each CPU of each instance, and finds their byte order. */
struct error *copy_find_buffers(struct copy *copy) MUST_CHECK;
/* Notes the events that were enabled in the instance whose paths start with INSTANCE. */
void copy_note_enabled(struct copy *copy, const char *instance);

#endif
