#include "analyzer/explain/path.h"

#include <stdio.h>

#include "analyzer/explain/shares.h"

#define NOT_ON_CHAIN UINT32_MAX

static const struct sched_task nobody = { .pid = PID_UNKNOWN, .prio = INT32_MIN };

static void follow(struct walk *walk, uint32_t link, int64_t start, int64_t end);

static void settle_last(struct walk *walk)
{
	if (walk->last.start == walk->last.end)
		return;
	shares_add(walk->stall, &walk->shares, &walk->last);
	if (walk->stalls->pieces)
		stall_keep_piece(walk->stalls, walk->stall, &walk->last);
}

static void append_piece(struct walk *walk, const struct piece *piece)
{
	struct piece *last = &walk->last;

	if (last->start < last->end && last->link == piece->link && last->cause == piece->cause &&
	    last->blind_spot == piece->blind_spot && last->cpu == piece->cpu &&
	    last->is_before_waking == piece->is_before_waking &&
	    last->culprit.pid == piece->culprit.pid && last->culprit.comm == piece->culprit.comm) {
		last->end = piece->end;
		last->spun += piece->spun;
	} else {
		settle_last(walk);
		*last = *piece;
	}
}

static enum blind_spot find_blind_spot(const struct timeline *timeline, int64_t start, int64_t end)
{
	/* A stay that a gap cuts short ends exactly where that begins. */
	if (time_ranges_overlap(&timeline->gaps, start, end + 1))
		return BLIND_GAP;
	if (time_ranges_overlap(&timeline->suspends, start, end + 1))
		return BLIND_SUSPEND;
	if (timeline->lacks_cpus)
		return BLIND_UNRECORDED_CPU;
	return recording_holds(timeline->recording, &sched_switch) ? BLIND_SWITCH_MISSING
								   : BLIND_NO_SWITCHES;
}

static void release_held(struct walk *walk)
{
	struct piece *held = &walk->held;

	if (held->start == held->end)
		return;
	held->blind_spot = find_blind_spot(walk->excerpt->timeline, held->start, held->end);
	append_piece(walk, held);
	held->start = held->end;
}

static int64_t time_in_lock_waits(const struct walk *walk, const struct piece *run)
{
	const struct cpu_log *waits = &excerpt_thread(walk->excerpt, run->culprit.pid)->lock_waits;
	int64_t time = 0;

	for (int64_t start = run->start, until = start; start < run->end; start = until) {
		if (cpu_log_next(waits, &until, run->end))
			time += until - start;
	}
	return time;
}

static void add_piece(struct walk *walk, struct piece piece)
{
	if (piece.start >= piece.end)
		return;
	if (piece.cause == CAUSE_RUNNING)
		piece.spun = time_in_lock_waits(walk, &piece);
	if (walk->wait) {
		piece.was_preempted = walk->wait->state == TASK_PREEMPTED;
		piece.was_moved = walk->wait->move.from != CPU_UNKNOWN;
		piece.moved_from = walk->wait->move.from;
	}
	release_held(walk);
	append_piece(walk, &piece);
}

/* With BLIND_NOWHERE, it looks for the reason itself. */
static void add_unknown(struct walk *walk, uint32_t link, int64_t start, int64_t end,
			enum blind_spot spot)
{
	struct piece piece = {
		start, end, link, CAUSE_UNKNOWN, spot, CPU_UNKNOWN, .culprit = nobody
	};
	struct piece *held = &walk->held;

	if (spot || start >= end) {
		add_piece(walk, piece);
	} else if (held->start < held->end && held->link == link && start == walk->reached) {
		held->end = end;
	} else {
		release_held(walk);
		*held = piece;
	}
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
		*VECTOR_PUSH(&stall->links) =
			(struct link){ kind, above, depth, { NULL, pid, INT32_MIN } };
		*place = stall->links.count;
	}
	follow(walk, *place - 1, start, end);
}

static const char *cpu_name(const struct walk *walk, unsigned int cpu)
{
	char name[16];

	return names_intern(walk->excerpt->timeline->recording->names, name,
			    snprintf(name, sizeof(name), "CPU %u", cpu));
}

/* If a handler has CPU at *START, adds its piece. Else gives the end of the time that none has. */
static bool take_handler(struct walk *walk, uint32_t link, unsigned int cpu, int64_t *start,
			 int64_t *end)
{
	int64_t until = *start;
	const struct occupant *handler =
		cpu_log_next(&excerpt_cpu(walk->excerpt, cpu)->handlers, &until, *end);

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
			cpu_log_next(&excerpt_cpu(walk->excerpt, cpu)->runs, &until, limit);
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

static void follow_wait(struct walk *walk, uint32_t link, const struct entry *stay, int64_t start,
			int64_t end)
{
	int64_t moved = MIN(MAX(stay->move.after, start), end);

	if (stay->move.first_cpu == CPU_UNKNOWN)
		add_unknown(walk, link, start, moved, BLIND_MOVED);
	else
		blame_cpu(walk, link, stay->move.first_cpu, start, moved, false);
	walk->wait = stay;
	blame_cpu(walk, link, stay->cpu, moved, end, false);
	walk->wait = NULL;
}

static void follow_run(struct walk *walk, uint32_t link, const struct entry *stay, int64_t start,
		       int64_t end)
{
	const struct cpu_log *holders = &excerpt_thread(walk->excerpt, stay->who.pid)->holders;

	while (start < end) {
		int64_t until = start;
		const struct occupant *holder = cpu_log_next(holders, &until, end);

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

static void follow_sleep(struct walk *walk, uint32_t link, const struct entry *stay, int64_t start,
			 int64_t end)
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

static void follow_stay(struct walk *walk, uint32_t link, const struct entry *stay, int64_t start,
			int64_t end)
{
	struct sched_task *who = &walk->stall->links.at[link].who;

	/* The stalled thread has no name before its birth, since the user may have meant another.
	 */
	if (stay->kind != ENTRY_BIRTH || (link && !who->comm))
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
	int32_t pid = walk->stall->links.at[link].who.pid;
	struct entry stay;

	while (start < end && excerpt_next_stay(walk->excerpt, pid, start, &stay) &&
	       stay.start < end) {
		add_unknown(walk, link, start, stay.start, BLIND_NOWHERE);
		follow_stay(walk, link, &stay, MAX(start, stay.start), MIN(end, stay.end));
		start = stay.end;
	}
	add_unknown(walk, link, start, end, BLIND_NOWHERE);
}

void walk_begin(struct walk *walk, struct stalls *stalls, struct stall *stall,
		struct excerpt *excerpt)
{
	*walk = (struct walk){ stalls, stall, excerpt, stall->start };
	map_init(&walk->links, 3, sizeof(size_t));
	shares_begin(&walk->shares);
	*VECTOR_PUSH(&stall->links) =
		(struct link){ .who = { stall->comm, stall->pid, INT32_MIN } };
}

void walk_on(struct walk *walk, int64_t limit)
{
	limit = MIN(limit, walk->stall->end);
	follow(walk, 0, walk->reached, limit);
	walk->reached = limit;
}

void walk_end(struct walk *walk)
{
	struct stall *stall = walk->stall;

	release_held(walk);
	settle_last(walk);
	stall->comm = stall->comm ?: stall->links.at->who.comm;
	map_deinit(&walk->links);
	map_deinit(&walk->shares);
}
