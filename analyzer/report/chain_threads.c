#include "analyzer/report/chain_threads.h"

/* A lane with more stays than this has its short ones joined, which keeps the page small. */
#define STAYS_MAX 300
#define LANES_MAX 12

static const enum thread_state thread_states[] = {
	[TASK_UNKNOWN] = THREAD_UNKNOWN,   [TASK_RUNNING] = THREAD_RUNNING,
	[TASK_WOKEN] = THREAD_WOKEN,	   [TASK_PREEMPTED] = THREAD_PREEMPTED,
	[TASK_SLEEPING] = THREAD_SLEEPING, [TASK_BLOCKED] = THREAD_BLOCKED,
	[TASK_STOPPED] = THREAD_STOPPED,
};

struct lanes {
	const struct stall *stall;
	struct lane {
		const struct sched_task *who;
		VECTOR(struct thread_stay) stays;
		struct chain_thread *thread;
		int64_t grain; /* stays shorter than this are joined; 0 if it has few */
	} at[LANES_MAX];
	size_t count;
};

static void lanes_scope_end(struct lanes *lanes)
{
	VECTOR_EACH(lane, lanes)
		free(lane->stays.at);
}

static struct lane *find_lane(struct lanes *lanes, int32_t pid)
{
	VECTOR_EACH(lane, lanes) {
		if (lane->who->pid == pid)
			return lane;
	}
	return NULL;
}

static bool take_stay(void *owner, const struct entry *entry)
{
	struct lanes *lanes = owner;
	struct lane *lane =
		entry->kind <= ENTRY_RUN_AND_STAY ? find_lane(lanes, entry->who.pid) : NULL;

	if (lane)
		*VECTOR_PUSH(&lane->stays) =
			(struct thread_stay){ { MAX(entry->start, lanes->stall->start),
						MIN(entry->end, lanes->stall->end) },
					      thread_states[entry->state] };
	return true;
}

static int by_start(const void *a, const void *b)
{
	return ORDER(((const struct thread_stay *)a)->period.start,
		     ((const struct thread_stay *)b)->period.start);
}

/* Stays shorter than its grain that follow one another become one. */
static void add_stays(struct lane *lane)
{
	struct chain_thread *thread = lane->thread;
	bool last_is_short = false;

	VECTOR_SORT(&lane->stays, by_start);
	VECTOR_EACH(stay, &lane->stays) {
		bool is_short = stay->period.end - stay->period.start < lane->grain;

		if (is_short && last_is_short) {
			struct thread_stay *last = &thread->stays.at[thread->stays.count - 1];

			last->period.end = stay->period.end;
			last->state = THREAD_CHANGING;
		} else {
			*VECTOR_PUSH(&thread->stays) = *stay;
		}
		last_is_short = is_short;
	}
}

/* Pieces with no more than the grain between them become one. */
static bool take_piece(void *owner, const struct piece *piece)
{
	struct lanes *lanes = owner;
	struct lane *lane = find_lane(lanes, lanes->stall->links.at[piece->link].who.pid);

	if (!lane || !lane->thread)
		return true;

	__auto_type path = &lane->thread->on_path;

	if (!path->count || piece->start - path->at[path->count - 1].end > lane->grain)
		VECTOR_PUSH(path)->start = piece->start;
	path->at[path->count - 1].end = piece->end;
	return true;
}

struct error *chain_threads_add(struct explained_stall *explained, const struct timeline *timeline,
				const struct stalls *stalls, const struct stall *stall)
{
	SCOPED(lanes) struct lanes lanes = { stall };

	VECTOR_EACH(link, &stall->links) {
		if (lanes.count < LANES_MAX && !find_lane(&lanes, link->who.pid))
			lanes.at[lanes.count++].who = &link->who;
	}
	TRY(timeline_read(timeline, (struct time_range){ stall->start, stall->end }, ALL_TRACKS,
			  take_stay, &lanes));
	VECTOR_RESERVE(&explained->threads, LANES_MAX);
	VECTOR_EACH(lane, &lanes) {
		if (!lane->stays.count)
			continue;
		lane->thread = VECTOR_PUSH(&explained->threads);
		*lane->thread = (struct chain_thread){ xasprintf(
			"%s (%d)", lane->who->comm ?: "thread", (int)lane->who->pid) };
		lane->grain =
			lane->stays.count > STAYS_MAX ? (stall->end - stall->start) / STAYS_MAX : 0;
		add_stays(lane);
	}
	return stall_read_pieces(stalls, stall, take_piece, &lanes);
}
