/*
 * Gives back what the drawing of function_graph leaves out. A call with nothing inside is one line,
 * which arrives here as an entry that has a duration; and a closing brace has no name.
 */
#ifndef FORMATS_INPUT_TEXT_CALLS_H
#define FORMATS_INPUT_TEXT_CALLS_H

#include "formats/events/batch.h"
#include "formats/events/function_graph.h"

/* The types of function_graph's entries and exits. */
struct type_set call_types(const struct tracepoints *tracepoints);

struct calls;

struct calls *calls_create(const struct request *request, const struct tracepoints *tracepoints);
void calls_destroy(struct calls *calls);
DEFINE_SCOPED(calls)

/* Hands EVENTS, the next in time order, to the request's consumer, with their calls made whole. */
struct error *calls_deliver(struct calls *calls, const struct event *events,
			    size_t count) MUST_CHECK;
/* Hands over the exits that come after the last line. */
struct error *calls_finish(struct calls *calls) MUST_CHECK;

#endif
