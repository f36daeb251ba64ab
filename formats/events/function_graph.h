/* The events of the function_graph tracer. */
#ifndef FORMATS_EVENTS_FUNCTION_GRAPH_H
#define FORMATS_EVENTS_FUNCTION_GRAPH_H

#include "formats/events/tracepoint.h"
#include "util/number.h"

struct function_call {
	const char *func;
	uint64_t calltime, rettime; /* on exit; only their difference means anything */
	int32_t depth;
};

/* All have a struct function_call. The second is the entry of kernels that log the caller. */
extern const struct tracepoint funcgraph_entry, fgraph_retaddr_entry, funcgraph_exit;

/* As the kernel timed it; -1 if that was not logged. */
static inline int64_t call_duration(const struct function_call *call)
{
	uint64_t duration = call->rettime - call->calltime;

	return duration <= TIME_MAX ? (int64_t)duration : -1;
}

#endif
