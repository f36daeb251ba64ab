/* Long names of one kind, such as those of builds, cut down to where they differ. */
#ifndef ANALYZER_REPORT_SHORT_NAMES_H
#define ANALYZER_REPORT_SHORT_NAMES_H

#include "util/memory.h"

/* Declare it SCOPED(short_names). */
struct short_names {
	char **at;
	size_t count;
};

/* "ci/nightly-0412/arm64" and "ci/nightly-0413/arm64" give "…0412…" and "…0413…". */
struct short_names short_names_of(const char *const *names, size_t count);
void short_names_scope_end(struct short_names *names);

#endif
