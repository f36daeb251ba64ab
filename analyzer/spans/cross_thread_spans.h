/* Spans that may end on any task: S|F markers, and pairs that are matched by a field. */
#ifndef ANALYZER_SPANS_CROSS_THREAD_SPANS_H
#define ANALYZER_SPANS_CROSS_THREAD_SPANS_H

#include "analyzer/spans/open_spans.h"

void cross_thread_begin_async(struct open_spans *spans, const struct event *event);
void cross_thread_end_async(struct open_spans *spans, const struct event *event);
void cross_thread_begin_matched(struct open_spans *spans, const struct pair_event *side,
				const struct event *event);
void cross_thread_end_matched(struct open_spans *spans, const struct pair_event *side,
			      const struct event *event);

#endif
