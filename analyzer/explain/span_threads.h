/*
 * Which thread a span is followed on. One that may end anywhere says nothing of the thread that
 * began it, which may have moved on. It waited for whoever ended it, and so for each stage before
 * that.
 */
#ifndef ANALYZER_EXPLAIN_SPAN_THREADS_H
#define ANALYZER_EXPLAIN_SPAN_THREADS_H

#include "analyzer/explain/stall.h"

/* Gives each such span among STALLS that thread, and its `begun_by`. */
struct error *stalls_find_threads(const struct timeline *timeline,
				  struct stalls *stalls) MUST_CHECK;

#endif
