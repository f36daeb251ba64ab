#include "formats/events/function_graph.h"

/* clang-format off */
#define CALL_FIELDS FIELD(function_call, func, FIELD_FUNCTION), FIELD(function_call, depth, FIELD_INT)

const struct tracepoint
	funcgraph_entry = { "ftrace", "funcgraph_entry", FIELDS(CALL_FIELDS) },
	fgraph_retaddr_entry = { "ftrace", "fgraph_retaddr_entry", FIELDS(CALL_FIELDS), TRACEPOINT_RARE };

const struct tracepoint funcgraph_exit = {
	"ftrace", "funcgraph_exit",
	FIELDS(CALL_FIELDS,
	       FIELD(function_call, calltime, FIELD_UNSIGNED, OPTIONAL(0)),
	       FIELD(function_call, rettime, FIELD_UNSIGNED, OPTIONAL(-1))),
};
/* clang-format on */
