/* The events that begin and end spans. Their handlers keep a struct open_spans up to date. */
#ifndef ANALYZER_SPANS_SPAN_EVENTS_H
#define ANALYZER_SPANS_SPAN_EVENTS_H

#include "analyzer/spans/open_spans.h"

/* The events ftally:X_begin and ftally:X_end, which the recorders' probes log, make the span X. */
extern const struct tracepoint probe_ends;
extern const struct subscription span_events[];

/* Appends the events of each --pair. The struct open_spans has to come first in the analysis's
 * state. */
void span_events_add_pairs(const struct settings *settings, struct subscribed_events *events);

#endif
