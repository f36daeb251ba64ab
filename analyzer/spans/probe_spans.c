#include "analyzer/spans/probe_spans.h"

#include <string.h>

#include "formats/events/field_value.h"

#define PROBES(pattern)                                                                  \
	{                                                                                \
		PROBE_SYSTEM, pattern, FIELDS({ "", FIELD_ANY, .form = AS_EVENT_NAME }), \
			TRACEPOINT_PROBES | TRACEPOINT_RARE                              \
	}

const struct tracepoint probe_begins = PROBES("?*_begin"), probe_ends = PROBES("?*_end");

const char *probe_event_name(const struct event *event)
{
	return value_text(EVENT_FIELDS(any_fields, event)->values[0]);
}

const char *probe_span_name(struct name_cache *names, const char *event_name)
{
	return name_cache_intern(names, event_name, strrchr(event_name, '_') - event_name);
}
