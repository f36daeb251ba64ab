#include "analyzer/machine/cpu_log.h"

void cpu_log_add(struct cpu_log *log, struct occupant occupant)
{
	if (occupant.start >= occupant.end)
		return;

	struct occupant *place = VECTOR_PUSH(log);

	for (; place > log->at && place[-1].start > occupant.start; place--)
		*place = place[-1];
	*place = occupant;
}

void cpu_log_add_run(struct cpu_log *log, const struct slice *run)
{
	if (run->run.is_known)
		cpu_log_add(log, (struct occupant){ run->start, run->end, run->task.comm,
						    run->task.pid, run->task.prio });
}

const struct occupant *cpu_log_next(const struct cpu_log *log, int64_t *start, int64_t end)
{
	size_t index = VECTOR_FIRST_ENDING_AFTER(log, *start);
	const struct occupant *next = index < log->count ? &log->at[index] : NULL;

	if (next && next->start <= *start) {
		*start = MIN(next->end, end);
		return next;
	}
	*start = next ? MIN(next->start, end) : end;
	return NULL;
}
