#include "analyzer/machine/priority.h"

#include "util/text.h"

enum {
	BOOSTED,
	DEADLINE,
	STOP,
	REAL_TIME,
	NORMAL,
	IDLE,
	XENOMAI
};
const char *const sched_classes[] = { "boosted", "deadline", "stop",	"rt",
				      "normal",	 "idle",     "xenomai", NULL };

bool is_stop_task(const struct sched_task *task)
{
	const char *cpu =
		task->comm && *task->comm == 'm' ? text_after(task->comm, "migration/") : NULL;

	return task->prio < FIRST_NORMAL_PRIO && cpu && *cpu && !cpu[strspn(cpu, "0123456789")];
}

static int class_of(const struct sched_task *task)
{
	if (task->in_cokernel)
		return XENOMAI;
	if (task->prio >= FIRST_NORMAL_PRIO)
		return task->pid ? NORMAL : IDLE;
	if (task->boosted)
		return BOOSTED;
	if (task->prio < 0)
		return DEADLINE;
	return is_stop_task(task) ? STOP : REAL_TIME;
}

void sched_keys(key_value *keys, unsigned int cpu, const struct sched_task *task)
{
	bool has_priority = task->prio >= 0 && task->prio < FIRST_NORMAL_PRIO;

	keys[SCHED_CPU] = cpu;
	keys[SCHED_CLASS] = key_text(sched_classes[class_of(task)]);
	keys[SCHED_PRIO] =
		has_priority ? (key_value)(FIRST_NORMAL_PRIO - 1 - task->prio) : KEY_UNKNOWN;
	keys[SCHED_PID] = key_pid(task->pid);
	keys[SCHED_COMM] = key_text(task->comm);
}
