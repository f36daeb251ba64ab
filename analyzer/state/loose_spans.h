/* Spans that may end on any task: S|F markers, and pairs that are matched by a field. */
#ifndef ANALYZER_STATE_LOOSE_SPANS_H
#define ANALYZER_STATE_LOOSE_SPANS_H

#include "analyzer/state/open_spans.h"

void loose_begin_async(struct open_spans *spans, const struct event *event);
void loose_end_async(struct open_spans *spans, const struct event *event);
void loose_begin_matched(struct open_spans *spans, const struct pair_event *side,
			 const struct event *event);
void loose_end_matched(struct open_spans *spans, const struct pair_event *side,
		       const struct event *event);

#endif
