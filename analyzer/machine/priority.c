#include "analyzer/machine/priority.h"

#include "util/text.h"

const char *const sched_classes[] = { "boosted", "deadline", "stop",	"rt",
				      "normal",	 "idle",     "xenomai", NULL };

bool is_stop_task(const struct sched_task *task)
{
	const char *cpu =
		task->comm && *task->comm == 'm' ? text_after(task->comm, "migration/") : NULL;

	return task->prio < FIRST_NORMAL_PRIO && cpu && *cpu && !cpu[strspn(cpu, "0123456789")];
}
