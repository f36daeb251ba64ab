/* With --all-cgroups, each sample has the id of its task's cgroup, and other records name the ids.
 */
#ifndef FORMATS_INPUT_PERF_CGROUPS_H
#define FORMATS_INPUT_PERF_CGROUPS_H

#include "formats/input/perf/record.h"

/* Takes a RECORD_CGROUP. */
void perf_note_cgroup(struct perf_file *file, struct cursor *body);
/*
 * Whether RECORD, which is a sample of ATTR, tells its task's cgroup. *PATH is then NULL if the
 * file has no one path for it.
 */
bool perf_sample_cgroup(const struct perf_file *file, const struct perf_record *record,
			const struct perf_attr *attr, const char **path);

#endif
