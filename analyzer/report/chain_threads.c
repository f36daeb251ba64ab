#include "analyzer/report/chain_threads.h"

/* A lane with more stays than this has its short ones joined, which keeps the page small. */
#define STAYS_MAX 300

static const enum thread_state thread_states[] = {
	[TASK_UNKNOWN] = THREAD_UNKNOWN,   [TASK_RUNNING] = THREAD_RUNNING,
	[TASK_WOKEN] = THREAD_WOKEN,	   [TASK_PREEMPTED] = THREAD_PREEMPTED,
	[TASK_SLEEPING] = THREAD_SLEEPING, [TASK_BLOCKED] = THREAD_BLOCKED,
	[TASK_STOPPED] = THREAD_STOPPED,
};

static char *thread_name(const struct stall *stall, int32_t pid)
{
	const struct link *link = stall->links.at;

	while (link->who.pid != pid)
		link++;
	return xasprintf("%s (%d)", link->who.comm ?: "thread", (int)pid);
}

/* Stays shorter than GRAIN that follow one another become one. */
static void add_stays(struct chain_thread *thread, const struct lane_stay *stays, size_t count,
		      int64_t grain)
{
	bool last_is_short = false;

	for (const struct lane_stay *stay = stays; stay < stays + count; stay++) {
		bool is_short = stay->end - stay->start < grain;

		if (is_short && last_is_short) {
			struct thread_stay *last = &thread->stays.at[thread->stays.count - 1];

			last->period.end = stay->end;
			last->state = THREAD_CHANGING;
		} else {
			*VECTOR_PUSH(&thread->stays) =
				(struct thread_stay){ { stay->start, stay->end },
						      thread_states[stay->state] };
		}
		last_is_short = is_short;
	}
}

/* Pieces with no more than GRAIN between them become one. */
static void add_path(struct chain_thread *thread, const struct stall *stall, int32_t pid,
		     int64_t grain)
{
	struct period *last = NULL;

	VECTOR_EACH(piece, &stall->pieces) {
		if (stall->links.at[piece->link].who.pid != pid)
			continue;
		if (!last || piece->start - last->end > grain) {
			last = VECTOR_PUSH(&thread->on_path);
			last->start = piece->start;
		}
		last->end = piece->end;
	}
}

void chain_threads_add(struct explained_stall *explained, const struct stall *stall)
{
	int64_t grain = (stall->end - stall->start) / STAYS_MAX;

	for (size_t first = 0, count; first < stall->lanes.count; first += count) {
		const struct lane_stay *stays = &stall->lanes.at[first];
		struct chain_thread thread = { thread_name(stall, stays->pid) };

		for (count = 1;
		     first + count < stall->lanes.count && stays[count].pid == stays->pid;)
			count++;
		add_stays(&thread, stays, count, count > STAYS_MAX ? grain : 0);
		add_path(&thread, stall, stays->pid, count > STAYS_MAX ? grain : 0);
		*VECTOR_PUSH(&explained->threads) = thread;
	}
}
