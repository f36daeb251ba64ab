/*
 * Which span an end marker closes. A bare "E" closes the innermost one, and "E|PID|NAME" the one of
 * that name. A name that no open span has can be either of two things:
 *
 * - A stray end, whose begin is never logged, as in Qualcomm's display driver. It closes nothing.
 * - The innermost span's own end under another name, such as "E|12|done".
 *
 * Only what follows tells them apart: after a stray end, the span still gets an end of its own. So
 * such an end is taken as stray at first, and the pass is made again if that turns out wrong.
 */
#ifndef ANALYZER_SPANS_MARKER_ENDS_H
#define ANALYZER_SPANS_MARKER_ENDS_H

#include "analyzer/spans/nesting.h"

struct marker_ends {
	struct map *late_facts;
	struct map names; /* of the ends that matched no span, to what became of that span */
};

void marker_ends_init(struct marker_ends *ends, const struct context *context);
void marker_ends_deinit(struct marker_ends *ends);

/* The span in LANE that the end marker EVENT closes, or NULL. Others may be open inside it. */
struct frame *marker_ends_find(struct marker_ends *ends, const struct nesting *nesting,
			       const struct event *event, unsigned int lane);
/* Asks for another pass if an end was wrongly taken as stray. */
void marker_ends_finish(const struct marker_ends *ends);

#endif
