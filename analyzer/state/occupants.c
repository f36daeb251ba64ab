#include "analyzer/state/occupants.h"

void occupants_add(struct occupants *occupants, struct occupant occupant)
{
	if (occupant.start >= occupant.end)
		return;

	struct occupant *place = VECTOR_PUSH(occupants);

	for (; place > occupants->at && place[-1].start > occupant.start; place--)
		*place = place[-1];
	*place = occupant;
}

void occupants_add_run(struct occupants *occupants, const struct cpu_run *run)
{
	if (run->is_known)
		occupants_add(occupants, (struct occupant){ run->start, run->end, run->task.comm,
							    run->task.pid, run->task.prio });
}

const struct occupant *occupants_next(const struct occupants *occupants, int64_t *start,
				      int64_t end)
{
	size_t index = VECTOR_FIRST_ENDING_AFTER(occupants, *start);
	const struct occupant *next = index < occupants->count ? &occupants->at[index] : NULL;

	if (next && next->start <= *start) {
		*start = MIN(next->end, end);
		return next;
	}
	*start = next ? MIN(next->start, end) : end;
	return NULL;
}
