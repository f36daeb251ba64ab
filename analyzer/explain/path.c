#include "analyzer/explain/path.h"

#include <stdio.h>

#define LANES_MAX 12
#define NOT_ON_CHAIN UINT32_MAX

struct walk {
	const struct history *history;
	struct stall *stall;
	struct map links; /* from the link above, the pid and the kind, to an index + 1 */
	bool is_early; /* it needs something that has not ended yet */
};

static const struct sched_task nobody = { .pid = PID_UNKNOWN, .prio = INT32_MIN };

static void follow(struct walk *walk, uint32_t link, int64_t start, int64_t end);

static void add_piece(struct walk *walk, struct piece piece)
{
	struct stall *stall = walk->stall;
	struct piece *last =
		stall->pieces.count ? &stall->pieces.at[stall->pieces.count - 1] : NULL;

	if (piece.start >= piece.end)
		return;
	if (piece.cause == CAUSE_RUNNING)
		piece.spun = spins_time_in_waits(&walk->history->spins, piece.culprit.pid,
						 piece.start, piece.end);
	if (last && last->link == piece.link && last->cause == piece.cause &&
	    last->blind_spot == piece.blind_spot && last->cpu == piece.cpu &&
	    last->is_before_waking == piece.is_before_waking &&
	    last->culprit.pid == piece.culprit.pid && last->culprit.comm == piece.culprit.comm) {
		last->end = piece.end;
		last->spun += piece.spun;
	} else {
		*VECTOR_PUSH(&stall->pieces) = piece;
	}
}

/* With BLIND_NOWHERE, it looks for the reason itself. */
static void add_unknown(struct walk *walk, uint32_t link, int64_t start, int64_t end,
			enum blind_spot spot)
{
	const struct task_states *states = &walk->history->states;

	/* A stay that a gap cuts short ends exactly where that begins. */
	if (!spot && task_states_has_gap(states, start, end + 1))
		spot = BLIND_GAP;
	else if (!spot && task_states_has_suspend(states, start, end + 1))
		spot = BLIND_SUSPEND;
	else if (!spot && states->cpus.any)
		spot = BLIND_UNRECORDED_CPU;
	else if (!spot)
		spot = states->runs.threads.count ? BLIND_SWITCH_MISSING : BLIND_NO_SWITCHES;
	add_piece(walk, (struct piece){ start, end, link, CAUSE_UNKNOWN, spot, CPU_UNKNOWN,
					.culprit = nobody });
}

/* The link of PID, from LINK upwards. */
static uint32_t find_on_chain(const struct stall *stall, uint32_t link, int32_t pid)
{
	for (; stall->links.at[link].who.pid != pid; link = stall->links.at[link].above) {
		if (!link)
			return NOT_ON_CHAIN;
	}
	return link;
}

static void follow_to(struct walk *walk, uint32_t above, enum link_kind kind, int32_t pid,
		      int64_t start, int64_t end)
{
	struct stall *stall = walk->stall;
	uint32_t depth = stall->links.at[above].depth + 1;

	if (start >= end)
		return;
	if (depth == CHAIN_MAX || find_on_chain(stall, above, pid) != NOT_ON_CHAIN) {
		add_unknown(walk, above, start, end,
			    depth == CHAIN_MAX ? BLIND_TOO_DEEP : BLIND_NOWHERE);
		return;
	}

	size_t *place = map_insert(&walk->links, MAP_KEY(above, pid, kind));

	if (!*place) {
		const struct task *task = map_find(&walk->history->states.tasks, MAP_KEY(pid));

		*VECTOR_PUSH(&stall->links) = (struct link){
			kind, above, depth, { task ? task->who.comm : NULL, pid, INT32_MIN }
		};
		*place = stall->links.count;
	}
	follow(walk, *place - 1, start, end);
}

static const char *cpu_name(const struct walk *walk, unsigned int cpu)
{
	char name[16];

	return names_intern(walk->history->states.context->recording->names, name,
			    snprintf(name, sizeof(name), "CPU %u", cpu));
}

static const struct cpu_history *find_cpu(struct walk *walk, unsigned int number, int64_t until)
{
	static const struct cpu_history unrecorded;
	const struct history *history = walk->history;
	const struct cpu_history *cpu =
		number < history->cpus.count ? &history->cpus.at[number] : &unrecorded;

	walk->is_early |= cpu->covered < until && !history->is_finished;
	return cpu;
}

/* If a handler has CPU at *START, adds its piece. Else gives the end of the time that none has. */
static bool take_handler(struct walk *walk, uint32_t link, unsigned int cpu, int64_t *start,
			 int64_t *end)
{
	int64_t until = *start;
	const struct occupant *handler =
		cpu_log_next(&find_cpu(walk, cpu, *end)->handlers, &until, *end);

	if (!handler) {
		*end = until;
		return false;
	}
	if (handler->pid == DOUBTFUL_HANDLER)
		add_unknown(walk, link, *start, until, BLIND_HALF_A_HANDLER);
	else
		add_piece(walk,
			  (struct piece){ *start, until, link, CAUSE_IRQ, .cpu = cpu,
					  .culprit = { handler->name, PID_UNKNOWN, INT32_MIN } });
	*start = until;
	return true;
}

/* The thread of LINK is runnable, or its timer or interrupt is due, and CPU does something else. */
static void blame_cpu(struct walk *walk, uint32_t link, unsigned int cpu, int64_t start,
		      int64_t end, bool is_before_waking)
{
	while (start < end) {
		int64_t limit = end, until = start;

		if (take_handler(walk, link, cpu, &start, &limit))
			continue;

		const struct occupant *run =
			cpu_log_next(&find_cpu(walk, cpu, limit)->runs, &until, limit);
		struct piece piece = {
			start, until, link, CAUSE_IDLE, .cpu = cpu, .culprit = nobody
		};

		if (run && run->pid) {
			uint32_t own = find_on_chain(walk->stall, link, run->pid);

			/* A thread that spins on the very CPU that the holder needs is only
			 * running. */
			piece.link = own == NOT_ON_CHAIN ? link : own;
			piece.cause = own == NOT_ON_CHAIN ? CAUSE_PREEMPTED : CAUSE_RUNNING;
			piece.is_before_waking = own == NOT_ON_CHAIN && is_before_waking;
			piece.culprit = (struct sched_task){ run->name, run->pid, run->prio };
		} else {
			piece.culprit.comm = cpu_name(walk, cpu);
		}
		if (run)
			add_piece(walk, piece);
		else
			add_unknown(walk, link, start, until, BLIND_NOWHERE);
		start = until;
	}
}

static void follow_wait(struct walk *walk, uint32_t link, const struct past_stay *stay,
			int64_t start, int64_t end)
{
	struct stall *stall = walk->stall;
	int64_t moved = MIN(MAX(stay->moved_after, start), end);

	if (stay->first_cpu == CPU_UNKNOWN)
		add_unknown(walk, link, start, moved, BLIND_MOVED);
	else
		blame_cpu(walk, link, stay->first_cpu, start, moved, false);

	size_t first = stall->pieces.count;

	blame_cpu(walk, link, stay->cpu, moved, end, false);
	for (size_t i = first; i < stall->pieces.count; i++) {
		stall->pieces.at[i].was_preempted = stay->state == TASK_PREEMPTED;
		stall->pieces.at[i].was_moved = stay->moved_from != CPU_UNKNOWN;
		stall->pieces.at[i].moved_from = stay->moved_from;
	}
}

static void follow_run(struct walk *walk, uint32_t link, const struct past_stay *stay,
		       int64_t start, int64_t end)
{
	const struct cpu_log *holders = spins_of(&walk->history->spins, stay->who.pid);

	while (start < end) {
		int64_t until = holders ? start : end;
		const struct occupant *holder = holders ? cpu_log_next(holders, &until, end) : NULL;

		if (holder && find_on_chain(walk->stall, link, holder->pid) == NOT_ON_CHAIN) {
			follow_to(walk, link, LINK_HOLDER, holder->pid, start, until);
		} else if (take_handler(walk, link, stay->cpu, &start, &until)) {
			continue;
		} else {
			add_piece(walk, (struct piece){ start, until, link, CAUSE_RUNNING,
							.cpu = stay->cpu, .culprit = stay->who });
		}
		start = until;
	}
}

static void follow_sleep(struct walk *walk, uint32_t link, const struct past_stay *stay,
			 int64_t start, int64_t end)
{
	const struct sleep_reason *reason = &stay->reason;
	bool is_timer = reason->kind == SLEPT_FOR_TIMER;
	int64_t due = MIN(MAX(reason->due, start), end);

	if (reason->kind == SLEPT_FOR_TASK || reason->kind == NOT_YET_BORN) {
		follow_to(walk, link, reason->kind == NOT_YET_BORN ? LINK_PARENT : LINK_WAKER,
			  reason->pid, start, end);
		return;
	}
	/* The wakeup that it has to deliver is due, and its own interrupt has not even woken it. */
	if (walk->stall->links.at[link].kind >= LINK_TIMER && stay->was_woken) {
		blame_cpu(walk, link, reason->cpu, start, end, true);
		return;
	}
	if (reason->kind == SLEPT_FOR_UNKNOWN) {
		add_unknown(walk, link, start, end, reason->blind_spot);
		return;
	}

	struct sched_task device = { reason->device, PID_UNKNOWN, INT32_MIN };

	add_piece(walk,
		  (struct piece){ start, due, link, is_timer ? CAUSE_TIMER : CAUSE_IO,
				  .cpu = CPU_UNKNOWN, .culprit = is_timer ? stay->who : device,
				  .sender = reason->sender });
	if (reason->blind_spot)
		add_unknown(walk, link, due, end, reason->blind_spot);
	else if (reason->pid)
		follow_to(walk, link, is_timer ? LINK_TIMER : LINK_INTERRUPT, reason->pid, due,
			  end);
	else
		blame_cpu(walk, link, reason->cpu, due, end, true);
}

static void follow_stay(struct walk *walk, uint32_t link, const struct past_stay *stay,
			int64_t start, int64_t end)
{
	struct sched_task *who = &walk->stall->links.at[link].who;

	who->comm = stay->who.comm ?: who->comm;
	who->prio = MAX(who->prio, stay->who.prio);
	if (stay->state == TASK_RUNNING)
		follow_run(walk, link, stay, start, end);
	else if (state_is_runnable(stay->state) && stay->cpu != CPU_UNKNOWN)
		follow_wait(walk, link, stay, start, end);
	else
		follow_sleep(walk, link, stay, start, end);
}

/* Tiles the time from START to END with the path of the thread of LINK. */
static void follow(struct walk *walk, uint32_t link, int64_t start, int64_t end)
{
	const struct history *history = walk->history;
	int32_t pid = walk->stall->links.at[link].who.pid;
	const struct thread_history *thread = map_find(&history->threads, MAP_KEY(pid));
	const struct task *task = task_states_find(&history->states, pid);

	walk->is_early |=
		!history->is_finished && pid > 0 &&
		(task ? task->covered < end : !task_states_has_died(&history->states, pid));
	for (size_t i = thread ? VECTOR_FIRST_ENDING_AFTER(&thread->stays, start) : 0;
	     thread && i < thread->stays.count && thread->stays.at[i].start < end &&
	     !walk->is_early;
	     i++) {
		const struct past_stay *stay = &thread->stays.at[i];

		add_unknown(walk, link, start, stay->start, BLIND_NOWHERE);
		follow_stay(walk, link, stay, MAX(start, stay->start), MIN(end, stay->end));
		start = MAX(start, MIN(end, stay->end));
	}
	add_unknown(walk, link, start, end, BLIND_NOWHERE);
}

bool path_follow(const struct history *history, struct stall *stall)
{
	const struct thread_history *thread = map_find(&history->threads, MAP_KEY(stall->pid));
	struct walk walk = { history, stall };

	if (stall->ends_at_exit && thread && thread->exited > stall->start)
		stall->end = MIN(stall->end, thread->exited);
	map_init(&walk.links, 3, sizeof(size_t));
	*VECTOR_PUSH(&stall->links) =
		(struct link){ .who = { stall->comm, stall->pid, INT32_MIN } };
	follow(&walk, 0, stall->start, stall->end);
	map_deinit(&walk.links);
	stall->comm = stall->comm ?: stall->links.at->who.comm;
	if (walk.is_early)
		stall_clear(stall);
	return !walk.is_early;
}

void path_add_lanes(const struct history *history, struct stall *stall)
{
	int32_t drawn[LANES_MAX];
	size_t count = 0;

	VECTOR_EACH(link, &stall->links) {
		const struct thread_history *thread =
			map_find(&history->threads, MAP_KEY(link->who.pid));
		bool is_new = thread && count < LANES_MAX;

		for (size_t i = 0; i < count; i++)
			is_new &= drawn[i] != link->who.pid;
		if (!is_new)
			continue;
		drawn[count++] = link->who.pid;
		VECTOR_EACH(stay, &thread->stays) {
			if (stay->end > stall->start && stay->start < stall->end &&
			    stay->reason.kind != NOT_YET_BORN)
				*VECTOR_PUSH(&stall->lanes) =
					(struct lane_stay){ link->who.pid, stay->state,
							    MAX(stay->start, stall->start),
							    MIN(stay->end, stall->end) };
		}
	}
}
