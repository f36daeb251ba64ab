/* The culprits of some time, as the parts of a bar. */
#ifndef ANALYZER_REPORT_BLAMES_H
#define ANALYZER_REPORT_BLAMES_H

#include "analyzer/explain/shares.h"
#include "formats/output/document.h"

#define STALL_BLAMES 5

/* "80% preempted by hog (212)", for the caller to free. */
char *blame_share_text(const struct piece *piece, int64_t time, int64_t total);
/* CULPRITS are shares by culprit, the largest first. The last blame sums those that do not fit. */
struct blames blames_of(const struct shares *culprits);

#endif
