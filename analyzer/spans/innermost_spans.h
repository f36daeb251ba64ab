/*
 * Each task's innermost open span over time. A task's stay is known only when it has ended, so the
 * changes are kept until the stays that they fall in have taken them.
 *
 * A span is hidden where the table `spans` does not count it: from a gap on, as its end may be
 * among the lost events; from its thread's exit on; and altogether if it lasts over a suspend.
 */
#ifndef ANALYZER_SPANS_INNERMOST_SPANS_H
#define ANALYZER_SPANS_INNERMOST_SPANS_H

#include "analyzer/spans/span_events.h"

struct innermost_spans {
	struct open_spans spans;
	struct context quiet_context; /* that of `spans`, whose stretches and errors go nowhere */
	struct feed quiet_feed;
	struct error *ignored;

	/*
	 * May be NULL. If set, it gets each piece of a thread's time in a span as soon as that
	 * ends, and no changes are kept.
	 */
	void (*on_piece)(struct innermost_spans *spans, const struct frame *frame, int64_t start,
			 int64_t end);
	const struct context *context;
	struct map tasks; /* by pid; only those with an open span, or with changes to hand over */
	size_t changes; /* of all tasks */
};

/* It has to come first in the table's state. Unless IS_USED, nothing is kept. */
void innermost_spans_init(struct innermost_spans *innermost, const struct context *context,
			  bool is_used);
/* Warns of each --pair that gives no span. */
void innermost_spans_finish(struct innermost_spans *innermost);
void innermost_spans_deinit(struct innermost_spans *innermost);

/* The table also needs span_events_add_pairs(). */
extern const struct subscription innermost_spans_events[];

/*
 * Takes the first piece off the time of PID from *START to END, moves *START to its end, and
 * returns the innermost span of that piece, or NULL. Ask for a task's times in order.
 */
const char *innermost_spans_next(struct innermost_spans *innermost, int32_t pid, int64_t *start,
				 int64_t end);

#endif
