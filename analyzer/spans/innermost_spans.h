/*
 * Each task's innermost open span over time. A task's stay is known only when it has ended, so the
 * changes are kept until the stays that they fall in have taken them.
 */
#ifndef ANALYZER_SPANS_INNERMOST_SPANS_H
#define ANALYZER_SPANS_INNERMOST_SPANS_H

#include "analyzer/machine/exits.h"
#include "analyzer/spans/marker_ends.h"

struct innermost_spans {
	struct nesting nesting;
	struct marker_ends marker_ends;
	struct map tasks; /* by pid; only those with an open span, or with changes to hand over */
	struct name_cache names;
	struct pair_events pairs;
	const struct context *context;
	key_mask key;
	size_t changes; /* of all tasks */
};

/* KEY is the table's key for the span. While it is not used, nothing is kept. */
void innermost_spans_init(struct innermost_spans *history, const struct context *context,
			  key_mask key);
/* Warns of each --pair that gives no span. */
void innermost_spans_finish(const struct innermost_spans *history);
void innermost_spans_deinit(struct innermost_spans *history);

/* List these after the events of the task states, which have to see a last switch first. */
extern const struct subscription innermost_spans_events[];
/* Appends the events of each --pair, for the struct innermost_spans at OFFSET in the state. */
void innermost_spans_add_pairs(const struct settings *settings, size_t offset,
			       struct subscribed_events *events);

/*
 * Takes the first piece off the time of PID from *START to END, moves *START to its end, and
 * returns the innermost span of that piece, or NULL. Ask for a task's times in order.
 */
const char *innermost_spans_next(struct innermost_spans *history, int32_t pid, int64_t *start,
				 int64_t end);

#endif
