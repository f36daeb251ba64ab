#include "formats/events/cgroup.h"

#include "formats/events/pid_map.h"
#include "util/number.h"

/* clang-format off */
const struct tracepoint cgroup_attach_task = {
	"cgroup", "cgroup_attach_task",
	FIELDS(FIELD(cgroup_move, dst_root, FIELD_INT, OPTIONAL(-1)),
	       FIELD(cgroup_move, dst_path, FIELD_TEXT, OPTIONAL(0)),
	       FIELD(cgroup_move, pid, FIELD_INT)),
	TRACEPOINT_SYSTEM_WIDE,
};

const struct tracepoint cgroup_notify_populated = {
	"cgroup", "cgroup_notify_populated",
	FIELDS(FIELD(cgroup_population, root, FIELD_INT),
	       FIELD(cgroup_population, path, FIELD_TEXT),
	       FIELD(cgroup_population, val, FIELD_INT)),
};
/* clang-format on */

const struct tracepoint cgroup_sample = { .name = "cgroup of a sample" };

const struct tracepoint thread_move_begin = { PROBE_SYSTEM, THREAD_MOVE_PROBE "_begin", NO_FIELDS };
const struct tracepoint thread_move_end = { PROBE_SYSTEM, THREAD_MOVE_PROBE "_end", NO_FIELDS };

void cgroup_list_load(struct cgroup_list *list, struct names *names, const char *text)
{
	const char *path = NULL;

	for (const char *at = text, *end; *at; at = end + !!*end) {
		uint64_t pid;

		end = strchrnul(at, '\n');
		if (*at == '/')
			path = names_intern(names, at, end - at);
		else if (!number_scan(&at, end, 10, &pid) || at != end)
			path = NULL; /* This may be what is left of the next cgroup's path. */
		else if (path && pid && pid <= HIGHEST_PID)
			*VECTOR_PUSH(list) = (struct listed_thread){ path, (int32_t)pid };
	}
}
