/*
 * Each task's innermost open span over time. A task's stay is known only when it has ended, so the
 * changes are kept until the stays that they fall in have taken them.
 */
#ifndef ANALYZER_STATE_SPAN_HISTORY_H
#define ANALYZER_STATE_SPAN_HISTORY_H

#include "analyzer/state/nesting.h"

struct span_history {
	struct nesting nesting;
	struct map tasks; /* by pid; only those with an open span, or with changes to hand over */
	struct name_cache names;
	size_t changes; /* of all tasks */
};

void span_history_init(struct span_history *history, const struct context *context);
void span_history_deinit(struct span_history *history);

extern const struct subscription span_history_events[];

/*
 * Takes the first piece off the time of PID from *START to END, moves *START to its end, and
 * returns the innermost span of that piece, or NULL. Ask for a task's times in order.
 */
const char *span_history_next(struct span_history *history, int32_t pid, int64_t *start,
			      int64_t end);
/* The thread has ended at TIME, and its spans with it. */
void span_history_close(struct span_history *history, int32_t pid, int64_t time);

#endif
