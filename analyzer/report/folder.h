/*
 * The folder that a report goes into. A ledger in it lists the size and checksum of each file that
 * the last report wrote: only a file that still matches is ours to replace or remove.
 */
#ifndef ANALYZER_REPORT_FOLDER_H
#define ANALYZER_REPORT_FOLDER_H

#include "util/output.h"

#define FOLDER_LEDGER ".ftally-report"

struct folder;

/* Creates PATH and its parents as needed, and waits for any other report that is writing there. */
struct error *folder_open(const char *path, struct folder **ret) MUST_CHECK;
/* Without a commit, leaves everything as it was found. */
void folder_destroy(struct folder *folder);
DEFINE_SCOPED(folder)

/* A draft of the regular file NAME, which the folder owns. */
struct error *folder_add(struct folder *folder, const char *name, struct output **ret) MUST_CHECK;
/* NAME is no part of this report, but an earlier one may have left it. */
void folder_omit(struct folder *folder, const char *name);

/* Puts all the drafts in place or none, and removes what is ours of the omitted files. */
struct error *folder_commit(struct folder *folder, struct notes *warnings) MUST_CHECK;

#endif
