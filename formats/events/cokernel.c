#include "formats/events/cokernel.h"

#include "util/text.h"

/* clang-format off */
static const struct field_declaration switch_fields[] = {
	FIELD_IN(cokernel_switch, prev.name, "prev_name", FIELD_COMM),
	FIELD_IN(cokernel_switch, prev.pid, "prev_pid", FIELD_INT, OPTIONAL(PID_UNKNOWN)),
	FIELD_IN(cokernel_switch, prev.prio, "prev_prio", FIELD_INT, OPTIONAL(-1)),
	FIELD_IN(cokernel_switch, next.name, "next_name", FIELD_COMM),
	FIELD_IN(cokernel_switch, next.pid, "next_pid", FIELD_INT, OPTIONAL(PID_UNKNOWN)),
	FIELD_IN(cokernel_switch, next.prio, "next_prio", FIELD_INT, OPTIONAL(-1)),
	{ NULL },
};

#define TRAITS (TRACEPOINT_RARE | TRACEPOINT_SYSTEM_WIDE)

const struct tracepoint
	cobalt_switch_context = { "cobalt_core", "cobalt_switch_context", switch_fields, TRAITS },
	evl_switch_context = { "evl", "evl_switch_context", switch_fields, TRAITS },
	cobalt_schedule = { "cobalt_core", "cobalt_schedule", NO_FIELDS, TRACEPOINT_RARE },
	evl_schedule = { "evl", "evl_schedule", NO_FIELDS, TRACEPOINT_RARE };
/* clang-format on */

bool cokernel_thread_is_linux(const struct cokernel_thread *thread)
{
	/* It is called ROOT/N, or just ROOT on a machine with one CPU. */
	const char *rest = thread->name ? text_after(thread->name, "ROOT") : NULL;

	return thread->pid <= 0 && rest && (!*rest || *rest == '/');
}
