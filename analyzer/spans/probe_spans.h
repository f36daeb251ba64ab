/* The events ftally:X_begin and ftally:X_end, which the recorders' probes log, make the span X. */
#ifndef ANALYZER_SPANS_PROBE_SPANS_H
#define ANALYZER_SPANS_PROBE_SPANS_H

#include "formats/events/event.h"
#include "formats/events/tracepoint.h"
#include "util/names.h"

extern const struct tracepoint probe_begins, probe_ends;

/* The name of EVENT, which is one of the above; or NULL. */
const char *probe_event_name(const struct event *event);
/* X, for the EVENT_NAME X_begin or X_end. */
const char *probe_span_name(struct name_cache *names, const char *event_name);

#endif
