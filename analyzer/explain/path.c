#include "analyzer/explain/path.h"

#include <stdio.h>

#include "analyzer/explain/code.h"
#include "analyzer/explain/shares.h"
#include "analyzer/machine/throttles.h"

#define NOT_ON_CHAIN UINT32_MAX

static const struct sched_task nobody = { .pid = PID_UNKNOWN, .prio = INT32_MIN };

static void follow(struct walk *walk, uint32_t link, int64_t start, int64_t end);

static void settle_last(struct walk *walk)
{
	if (walk->last.start == walk->last.end)
		return;
	if (walk->request->take_piece) {
		walk->request->take_piece(walk->request->owner, walk->stall, &walk->last);
		return;
	}
	if (!walk->shares.entries)
		shares_begin(&walk->shares);
	shares_add(walk->stall, &walk->shares, &walk->last);
	if (walk->stalls->pieces)
		stall_keep_piece(walk->stalls, walk->stall, &walk->last);
}

static int64_t time_in_lock_waits(struct cpu_log *waits, const struct piece *run)
{
	int64_t time = 0;

	for (int64_t start = run->start, until = start; start < run->end; start = until) {
		if (cpu_log_next(waits, &until, run->end))
			time += until - start;
	}
	return time;
}

/* Gives PIECE the code at its start, and ends it where that changes. */
static void label_piece(const struct walk *walk, struct piece *piece)
{
	const struct link *links = walk->stall->links.at, *link = &links[piece->link];
	struct past_thread *own = excerpt_thread(walk->excerpt, link->who.pid);
	struct past_thread *thread =
		piece->culprit.pid > 0 ? excerpt_thread(walk->excerpt, piece->culprit.pid) : own;
	const struct past_label *moved = label_at(own, ENTRY_CGROUP, piece->start, &piece->end);

	if (moved)
		piece->code.cgroup = moved->label.name;
	code_find(&piece->code, thread, piece->start, &piece->end);
	while (walk->excerpt->timeline->kinds >> ENTRY_SPAN & 1 &&
	       !code_find_span(&piece->code, own, piece->start, &piece->end) && link->depth) {
		link = &links[link->above];
		own = excerpt_thread(walk->excerpt, link->who.pid);
	}
	if (piece->cause != CAUSE_RUNNING)
		return;
	if (thread->lock_waits.count && !walk->stall->is_cpu_time)
		piece->spun = time_in_lock_waits(
			&excerpt_thread(walk->excerpt, piece->culprit.pid)->lock_waits, piece);
	if (has_labels(thread, ENTRY_FAULT))
		code_count_faults(piece, thread);
}

static bool continues(const struct piece *last, const struct piece *piece)
{
	return last->start < last->end && last->link == piece->link &&
	       last->cause == piece->cause && last->blind_spot == piece->blind_spot &&
	       last->cpu == piece->cpu && last->is_before_waking == piece->is_before_waking &&
	       last->culprit.pid == piece->culprit.pid && last->culprit.comm == piece->culprit.comm;
}

/* Cuts PIECE where its code changes, and uses it up. */
static void add_piece(struct walk *walk, struct piece *piece)
{
	const struct entry *stay = walk->stay;
	struct piece *last = &walk->last;
	const char *cgroup = stay ? stay->cgroup : piece->code.cgroup;

	if (stay) {
		piece->code.cgroup = cgroup;
		piece->is_asleep = state_is_asleep(stay->state);
		piece->is_blocked = stay->state == TASK_BLOCKED;
	}
	if (stay && walk->is_in_wait) {
		piece->was_preempted = stay->state == TASK_PREEMPTED;
		piece->is_long_wait = piece->was_preempted && stay->end - stay->start >= UNFAIR_RUN;
		piece->was_moved = stay->move.from != CPU_UNKNOWN;
		piece->moved_from = stay->move.from;
	}
	for (int64_t end = piece->end; piece->start < end;) {
		label_piece(walk, piece);
		piece->is_continued = continues(last, piece);
		if (piece->is_continued && code_equal(&last->code, &piece->code)) {
			last->end = piece->end;
			last->spun += piece->spun;
			last->faults += piece->faults;
			last->file_faults += piece->file_faults;
		} else {
			settle_last(walk);
			*last = *piece;
		}
		if (piece->end == end)
			return;
		piece->start = piece->end;
		piece->end = end;
		piece->code = (struct code){ .cgroup = cgroup };
		piece->spun = 0;
		piece->faults = piece->file_faults = 0;
	}
}

/* Why nothing is known of the time from START to END, of which the path may take only a part. */
static enum blind_spot blind_spot_in(const struct walk *walk, int64_t start, int64_t end)
{
	const struct timeline *timeline = walk->excerpt->timeline;

	if (!recording_holds(timeline->recording, &sched_switch))
		return BLIND_NO_SWITCHES;
	/* A stay that a gap cuts short ends exactly where that begins. */
	if (time_ranges_overlap(&timeline->gaps, start, end + 1))
		return BLIND_GAP;
	if (time_ranges_overlap(&timeline->suspends, start, end + 1))
		return BLIND_SUSPEND;
	return timeline->lacks_cpus ? BLIND_UNRECORDED_CPU : BLIND_SWITCH_MISSING;
}

/* With BLIND_NOWHERE, it looks for the reason in the stay at hand, or else in the whole stall. */
static void add_unknown(struct walk *walk, uint32_t link, int64_t start, int64_t end,
			enum blind_spot spot)
{
	if (start >= end)
		return;
	if (!spot)
		spot = walk->stay ? blind_spot_in(walk, walk->stay->start, walk->stay->end)
				  : blind_spot_in(walk, walk->stall->start, walk->stall->end);
	add_piece(walk, &(struct piece){ start, end, link, CAUSE_UNKNOWN, spot, CPU_UNKNOWN,
					 .culprit = nobody });
}

static uint64_t pid_bit(int32_t pid)
{
	return 1ULL << pid % 64U;
}

/* The link of PID, from LINK upwards. */
static uint32_t find_on_chain(const struct stall *stall, uint32_t link, int32_t pid)
{
	if (!(stall->links.at[link].pid_bits & pid_bit(pid)))
		return NOT_ON_CHAIN;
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

	struct code waited_in = { 0 };

	if (walk->stay && state_is_asleep(walk->stay->state))
		code_find(&waited_in, excerpt_thread(walk->excerpt, walk->stay->who.pid), start,
			  &(int64_t){ end });

	if (!walk->links.entries)
		map_init_small(&walk->links, 5, sizeof(size_t));

	size_t *place =
		map_insert(&walk->links, MAP_KEY(above, pid, kind, (uintptr_t)waited_in.activity,
						 (uintptr_t)waited_in.symbol));

	if (!*place) {
		uint64_t pid_bits = stall->links.at[above].pid_bits | pid_bit(pid);

		*VECTOR_PUSH(&stall->links) =
			(struct link){ kind,	 above,	    depth,
				       pid_bits, waited_in, { NULL, pid, INT32_MIN } };
		*place = stall->links.count;
	}
	follow(walk, *place - 1, start, end);
}

static const char *cpu_name(const struct walk *walk, unsigned int number)
{
	struct past_cpu *cpu = excerpt_cpu(walk->excerpt, number);
	char name[16];

	if (!cpu->name)
		cpu->name = names_intern(walk->excerpt->timeline->recording->names, name,
					 snprintf(name, sizeof(name), "CPU %u", number));
	return cpu->name;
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
			  &(struct piece){ *start, until, link, CAUSE_IRQ, .cpu = cpu,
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

		if (!run || run->pid == UNKNOWN_RUNNER) {
			add_unknown(walk, link, start, until,
				    run ? blind_spot_in(walk, run->start, run->end)
					: BLIND_NOWHERE);
			start = until;
			continue;
		}
		if (run->pid) {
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
		add_piece(walk, &piece);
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
	walk->is_in_wait = true;
	blame_cpu(walk, link, stay->cpu, moved, end, false);
	walk->is_in_wait = false;
}

static void follow_run(struct walk *walk, uint32_t link, const struct entry *stay, int64_t start,
		       int64_t end)
{
	struct cpu_log *holders = &excerpt_thread(walk->excerpt, stay->who.pid)->holders;

	while (start < end) {
		int64_t until = start;
		const struct occupant *holder = cpu_log_next(holders, &until, end);

		if (holder && find_on_chain(walk->stall, link, holder->pid) == NOT_ON_CHAIN) {
			follow_to(walk, link, LINK_HOLDER, holder->pid, start, until);
		} else if (take_handler(walk, link, stay->cpu, &start, &until)) {
			continue;
		} else {
			add_piece(walk, &(struct piece){ start, until, link, CAUSE_RUNNING,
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
	const struct past_label *blocked = label_at(excerpt_thread(walk->excerpt, stay->who.pid),
						    ENTRY_BLOCKED_REASON, start, &(int64_t){ end });

	if (blocked && blocked->state && reason->kind != SLEPT_FOR_DEVICE) {
		add_piece(walk, &(struct piece){ start, end, link, CAUSE_IO, .cpu = CPU_UNKNOWN,
						 .culprit = nobody });
		return;
	}
	/* Until the device sets it to work, a worker may do other jobs that timers give it. */
	if (is_timer && stay->state == TASK_SLEEPING && walk->above &&
	    walk->above->reason.kind == SLEPT_FOR_TASK && state_is_asleep(walk->above->state) &&
	    walk->above->reason.device) {
		add_piece(walk, &(struct piece){ start, end, link, CAUSE_IO, .cpu = CPU_UNKNOWN,
						 .culprit = { walk->above->reason.device,
							      PID_UNKNOWN, INT32_MIN } });
		return;
	}
	if (reason->kind == SLEPT_FOR_TASK || reason->kind == NOT_YET_BORN) {
		follow_to(walk, link, reason->kind == NOT_YET_BORN ? LINK_PARENT : LINK_WAKER,
			  reason->pid, start, end);
		return;
	}
	if (reason->kind == SLEEPS_FOR_OWNER) {
		follow_to(walk, link, LINK_OWNER, reason->pid, start, end);
		return;
	}
	/*
	 * This thread handles a timer or an interrupt that is already due, yet it still sleeps. So
	 * whatever has the CPU on which it will be woken is to blame.
	 */
	if (walk->stall->links.at[link].kind >= LINK_TIMER && stay->was_woken) {
		blame_cpu(walk, link, reason->cpu, start, end, true);
		return;
	}
	if (reason->blind_spot == BLIND_NO_CONTEXT && walk->request->assumes_wakers) {
		follow_to(walk, link, LINK_PROBABLE_WAKER, reason->sender.pid, start, end);
		return;
	}
	if (reason->blind_spot == BLIND_NO_CONTEXT) {
		add_piece(walk, &(struct piece){ start, end, link, CAUSE_UNKNOWN, BLIND_NO_CONTEXT,
						 CPU_UNKNOWN, .culprit = nobody,
						 .sender = reason->sender });
		return;
	}
	if (reason->kind == SLEPT_FOR_UNKNOWN) {
		add_unknown(walk, link, start, end, reason->blind_spot);
		return;
	}

	struct sched_task device = { reason->device, PID_UNKNOWN, INT32_MIN };

	add_piece(walk,
		  &(struct piece){ start, due, link, is_timer ? CAUSE_TIMER : CAUSE_IO,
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

static void follow_free(struct walk *walk, uint32_t link, const struct entry *stay, int64_t start,
			int64_t end)
{
	if (stay->state == TASK_RUNNING)
		follow_run(walk, link, stay, start, end);
	else if (state_is_runnable(stay->state) && stay->cpu != CPU_UNKNOWN)
		follow_wait(walk, link, stay, start, end);
	else
		follow_sleep(walk, link, stay, start, end);
}

/* That is how a deadline thread ends a job, and waits for its next period. */
static bool is_in_yield(struct past_thread *thread, int64_t time)
{
	const struct past_label *activity =
		label_at(thread, ENTRY_ACTIVITY, time, &(int64_t){ INT64_MAX });

	return activity && activity->label.name && text_equal(activity->label.name, "sched_yield");
}

static void follow_stay(struct walk *walk, uint32_t link, struct past_thread *thread,
			const struct entry *stay, int64_t start, int64_t end)
{
	struct sched_task *who = &walk->stall->links.at[link].who;

	/* The stalled thread has no name before its birth, since the user may have meant another.
	 */
	if (stay->kind != ENTRY_BIRTH || (link && !who->comm))
		who->comm = stay->who.comm ?: who->comm;
	who->prio = MAX(who->prio, stay->who.prio);
	if (!link && stay->state == TASK_SLEEPING)
		walk->stall->slept += end - start;
	for (int64_t until; start < end; start = until) {
		until = end;
		walk->stay = stay;

		const struct past_label *held = label_at(thread, ENTRY_THROTTLING, start, &until);

		if (held && held->state == LIMIT_DEADLINE_RUNTIME && is_in_yield(thread, start)) {
			walk->stall->slept += link ? 0 : until - start;
			add_piece(walk,
				  &(struct piece){ start, until, link, CAUSE_TIMER,
						   .cpu = CPU_UNKNOWN, .culprit = stay->who });
		} else if (held) {
			add_piece(walk, &(struct piece){ start, until, link, CAUSE_THROTTLED,
							 .cpu = CPU_UNKNOWN,
							 .culprit = { limit_names[held->state],
								      PID_UNKNOWN, INT32_MIN } });
		} else {
			follow_free(walk, link, stay, start, until);
		}
	}
}

/* Tiles the time from START to END with the path of the thread of LINK. */
static void follow(struct walk *walk, uint32_t link, int64_t start, int64_t end)
{
	const struct entry *outer = walk->stay, *above = walk->above;
	int32_t pid = walk->stall->links.at[link].who.pid;
	struct past_thread *thread = excerpt_thread(walk->excerpt, pid);
	const struct entry *stay;
	struct entry room;

	walk->above = outer;
	while (start < end &&
	       (stay = excerpt_next_stay(walk->excerpt, thread, pid, start, &room)) &&
	       stay->start < end) {
		walk->stay = NULL;
		add_unknown(walk, link, start, stay->start, BLIND_NOWHERE);
		follow_stay(walk, link, thread, stay, MAX(start, stay->start), MIN(end, stay->end));
		start = stay->end;
	}
	walk->stay = NULL;
	add_unknown(walk, link, start, end, BLIND_NOWHERE);
	walk->stay = outer;
	walk->above = above;
}

static void follow_cpu_time(struct walk *walk, int64_t end)
{
	struct piece run = { walk->reached, end, .cause = CAUSE_RUNNING,
			     .culprit = walk->stall->links.at->who };
	struct entry room;
	const struct entry *stay =
		excerpt_next_stay(walk->excerpt, excerpt_thread(walk->excerpt, run.culprit.pid),
				  run.culprit.pid, run.start, &room);

	run.code.cgroup = stay ? stay->cgroup : NULL;
	add_piece(walk, &run);
}

/* Gives VECTOR, which has no memory, that of SPARE. */
#define HAND_ON(vector, spare)                                                     \
	((vector)->at = TAKE((spare)->at), (vector)->capacity = (spare)->capacity, \
	 (spare)->count = (spare)->capacity = 0)

void walk_begin(struct walk *walk, struct stall *stall)
{
	walk->stall = stall;
	walk->reached = stall->start;
	walk->last.end = walk->last.start;
	if (!stall->links.at && !stall->shares.at) {
		HAND_ON(&stall->links, &walk->spare_links);
		HAND_ON(&stall->shares, &walk->spare_shares);
	}
	*VECTOR_PUSH(&stall->links) =
		(struct link){ .pid_bits = pid_bit(stall->pid),
			       .who = { stall->comm, stall->pid, INT32_MIN } };
}

void walk_on(struct walk *walk, int64_t limit)
{
	int64_t whole_from = walk->excerpt->timeline->recording->cutting.whole_from;

	limit = MIN(limit, walk->stall->end);
	if (walk->reached < whole_from) {
		add_unknown(walk, 0, walk->reached, MIN(whole_from, limit), BLIND_NOT_EXPORTED);
		walk->reached = MIN(whole_from, limit);
	}
	if (walk->stall->is_cpu_time)
		follow_cpu_time(walk, limit);
	else if (walk->stall->begun_by.pid && walk->stall->pid == PID_UNKNOWN)
		follow_sleep(walk, 0,
			     &(struct entry){ .who = nobody, .reason = walk->stall->ended_by },
			     walk->reached, limit);
	else
		follow(walk, 0, walk->reached, limit);
	walk->reached = limit;
}

/* Clearing takes time for each slot, so a map that has grown too large for its stalls is freed. */
static void recycle(struct map *map)
{
	if (map->count < map->mask / 8)
		map_deinit(map);
	else if (map->count)
		map_clear(map);
}

void walk_end(struct walk *walk)
{
	const struct explain_request *request = walk->request;
	struct stall *stall = walk->stall;

	settle_last(walk);
	stall->comm = stall->comm ?: stall->links.at->who.comm;
	recycle(&walk->links);
	recycle(&walk->shares);
	if (request->take)
		request->take(request->owner, stall);
	if (!request->take && !request->take_piece)
		return;
	if (!walk->spare_links.at && !walk->spare_shares.at) {
		HAND_ON(&walk->spare_links, &stall->links);
		HAND_ON(&walk->spare_shares, &stall->shares);
	}
	stall_clear(stall);
}

void walk_scope_end(struct walk *walk)
{
	map_deinit(&walk->links);
	map_deinit(&walk->shares);
	free(walk->spare_links.at);
	free(walk->spare_shares.at);
}
