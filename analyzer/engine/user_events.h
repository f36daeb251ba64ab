/* What a recording has of the events that the user names, to list it and to explain a wrong name.
 */
#ifndef ANALYZER_ENGINE_USER_EVENTS_H
#define ANALYZER_ENGINE_USER_EVENTS_H

#include "analyzer/declare/user_event.h"
#include "analyzer/engine/trace.h"

/* Starts zeroed. Release it with SCOPED(field_list). */
struct field_list {
	bool has_records;
	VECTOR(char *) names, types;
};

void field_list_scope_end(struct field_list *list);
bool field_list_has(const struct field_list *list, const char *name);

/* These make passes of their own, and leave the recording's findings as they were. */

/* Hands the first records of EVENT to TAKE, until that returns false. */
struct error *user_event_read(struct trace *trace, const struct user_event *event,
			      bool (*take)(void *context, const struct user_record *record),
			      void *context) MUST_CHECK;
/* The fields of the event that TRACEPOINT names. Text shows them line by line, so they add up. */
struct error *user_event_list_fields(struct trace *trace, const struct tracepoint *tracepoint,
				     struct field_list *ret) MUST_CHECK;
/* "did you mean a or b?", for the caller to free. NULL if no event's name is near TRACEPOINT's. */
char *user_event_suggest(struct trace *trace, const struct tracepoint *tracepoint);
/* An error with the nearest names, if one of the user's events among TYPES lacks a field. */
struct error *user_events_check_fields(struct trace *trace,
				       const struct type_set *types) MUST_CHECK;

#endif
