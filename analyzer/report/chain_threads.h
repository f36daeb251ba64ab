/* The threads in the chain of a stall, as the lanes that a page draws. */
#ifndef ANALYZER_REPORT_CHAIN_THREADS_H
#define ANALYZER_REPORT_CHAIN_THREADS_H

#include "analyzer/explain/stall.h"
#include "formats/output/document.h"

/* Adds a lane for each thread on the path of STALL, which must have kept its pieces. */
struct error *chain_threads_add(struct explained_stall *explained, const struct timeline *timeline,
				const struct stalls *stalls, const struct stall *stall) MUST_CHECK;

#endif
