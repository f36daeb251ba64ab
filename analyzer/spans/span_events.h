/* The events that begin and end spans. Their handlers keep a struct open_spans up to date. */
#ifndef ANALYZER_SPANS_SPAN_EVENTS_H
#define ANALYZER_SPANS_SPAN_EVENTS_H

#include "analyzer/spans/open_spans.h"

extern const struct subscription span_events[];

/* Appends the events of each --pair. The struct open_spans has to be the analysis's whole state. */
void span_events_add_pairs(const struct settings *settings, struct subscribed_events *events);

#endif
