#include "formats/events/activity.h"

static const struct field_declaration call_fields[] = { FIELD(system_call, id, FIELD_INT),
							{ NULL } };

const struct tracepoint sys_enter = { "raw_syscalls", "sys_enter", call_fields };
const struct tracepoint sys_exit = { "raw_syscalls", "sys_exit", call_fields };
const struct tracepoint workqueue_execute_start = {
	"workqueue", "workqueue_execute_start", FIELDS(FIELD(work_item, function, FIELD_FUNCTION))
};
