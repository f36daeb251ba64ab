#include "analyzer/explain/wording.h"

#include <inttypes.h>

#include "analyzer/explain/shares.h"
#include "analyzer/machine/wakers.h"

/* A longer chain is told by its last thread only. */
#define LINKS_TOLD_MAX 3

static const struct {
	const char *brief, *advice;
} blind_spots[BLIND_SPOTS] = {
	[BLIND_GAP] = { "events were lost",
			"Events were lost; record with a larger buffer, or fewer events." },
	[BLIND_SUSPEND] = { "the machine was suspended", "The machine was suspended." },
	[BLIND_NO_SWITCHES] = { "no switches were recorded",
				"The recording has no switches; record sched:sched_switch and sched:sched_waking on all CPUs." },
	[BLIND_SWITCH_MISSING] = { "no switch shows what it did",
				   "No switch shows what the thread did: the time lies before its first or after its last sched_switch, or one is missing." },
	[BLIND_UNRECORDED_CPU] = { "perhaps on a CPU that was not recorded",
				   "Some CPUs were not recorded, and the thread may have run there; record all CPUs." },
	[BLIND_NO_WAKING] = { "asleep, and its waking was not recorded",
			      "A waking was not recorded; record sched:sched_waking on all CPUs." },
	[BLIND_NEVER_WOKEN] = { "still asleep when the recording ended",
				"The thread was still asleep when the recording ended; record for longer." },
	[BLIND_NEVER_RAN] = { "still waiting for a CPU when the recording ended",
			      "The thread was still waiting for a CPU when the recording ended; record for longer." },
	[BLIND_MOVED] = { "runnable, and nothing says on which CPU",
			  "A runnable thread was moved between CPUs, and nothing says where it waited: it was moved more than once, or its sched:sched_wakeup was not recorded." },
	[BLIND_WAKER_UNSURE] = { "asleep, and nothing names its waker",
				 "Nothing names a waker; record sched:sched_waking, irq:irq_handler_entry and irq:irq_handler_exit." },
	[BLIND_NO_CONTEXT] = { "asleep, until woken by a task or by an interrupt",
			       "In this recording " NO_CONTEXT_ADVICE "." },
	[BLIND_UNNAMED_INTERRUPT] = { "asleep, until woken by an interrupt",
				      "An interrupt woke a thread, and nothing says which; record the events of 'ftally-record --for irq,periodic,io', "
				      "among them irq:irq_handler_entry, timer:hrtimer_expire_entry and block:block_rq_complete." },
	[BLIND_NO_TIMER_EVENTS] = { "asleep, until woken by the clock's interrupt",
				    "The clock's interrupt woke a thread, and nothing says when its timer was due; record "
				    "timer:hrtimer_start, timer:hrtimer_expire_entry and timer:hrtimer_expire_exit." },
	[BLIND_TIMER_UNDATED] = { "asleep on a timer that may have been due",
				  "Nothing says when a timer was due: it counts in ticks, or its timer:hrtimer_start was not recorded." },
	[BLIND_KERNEL_INTERRUPT] = { "asleep, until woken by an IPI or by the kernel's housekeeping",
				     "An IPI or a softirq of RCU or the scheduler woke a thread, and no event says who asked for it." },
	[BLIND_HALF_A_HANDLER] = { "perhaps held up by an interrupt",
				   "An interrupt handler's entry or exit is missing, so nothing says how long it ran." },
	[BLIND_TOO_DEEP] = { "the chain goes on past the limit",
			     "The chain is longer than the limit of 64 threads." },
};

const char *blind_spot_advice(enum blind_spot spot)
{
	return blind_spots[spot].advice;
}

static bool is_real_time(const struct sched_task *task)
{
	return task->prio != INT32_MIN && task->prio < FIRST_NORMAL_PRIO;
}

static void put_thread(struct text *text, const struct sched_task *task, bool with_priority)
{
	if (task->pid == PID_UNKNOWN) {
		text_printf(text, "%s", task->comm ?: "an unknown thread");
		return;
	}
	text_printf(text, "%s (%d", task->comm ?: "thread", task->pid);
	if (with_priority && is_real_time(task) && task->prio < 0)
		text_printf(text, ", deadline");
	else if (with_priority && is_real_time(task))
		text_printf(text, ", priority %d", FIRST_NORMAL_PRIO - 1 - task->prio);
	text_printf(text, ")");
}

static void put_device(struct text *text, const struct piece *piece)
{
	if (is_network_input(piece->culprit.comm))
		text_printf(text, "network input (%s)", piece->culprit.comm);
	else
		text_printf(text, "the device %s", piece->culprit.comm ?: "with no name");
}

void word_piece(const struct piece *piece, struct text *text)
{
	switch (piece->cause) {
	case CAUSE_RUNNING:
		text_printf(text,
			    piece_is_spin(piece) ? "running, in a wait for a lock" : "running");
		break;
	case CAUSE_PREEMPTED:
		text_printf(text, piece->is_before_waking
					  ? "due, but its interrupt was held back behind "
					  : "preempted by ");
		put_thread(text, &piece->culprit, true);
		text_printf(text, " on CPU %u", piece->cpu);
		break;
	case CAUSE_IRQ:
		text_printf(text, "held up by the interrupt '%s' on CPU %u",
			    piece->culprit.comm ?: "with no name", piece->cpu);
		break;
	case CAUSE_IDLE:
		text_printf(text, "due to run, while CPU %u was idle", piece->cpu);
		break;
	case CAUSE_TIMER:
		text_printf(text, "asleep, until its timer was due");
		break;
	case CAUSE_IO:
		text_printf(text, "waiting for ");
		put_device(text, piece);
		break;
	case CAUSE_UNKNOWN:
		text_printf(text, "unknown: %s", blind_spots[piece->blind_spot].brief);
		break;
	}
}

void word_link(const struct link *link, struct text *text)
{
	static const char *const leads[] = {
		[LINK_STALLED] = "",
		[LINK_WAKER] = "asleep, until woken by ",
		[LINK_HOLDER] = "spinning for a lock held by ",
		[LINK_PARENT] = "not yet started by ",
		[LINK_TIMER] = "asleep with its timer due, which waited for ",
		[LINK_INTERRUPT] = "asleep after its interrupt came, which waited for ",
	};

	text_printf(text, "%s", leads[link->kind]);
	put_thread(text, &link->who, true);
}

/* The culprit with the most time, as it stands where it has the most. False if there is none. */
static bool find_main_cause(const struct stall *stall, struct share *main)
{
	SCOPED(free) struct shares culprits = shares_by_culprit(stall);
	SCOPED(free) struct shares places = shares_by_link(stall);

	VECTOR_EACH(place, &places) {
		const struct piece *piece = &place->piece, *wanted = &culprits.at->piece;

		if (piece->cause == wanted->cause && piece->culprit.pid == wanted->culprit.pid &&
		    piece->culprit.comm == wanted->culprit.comm) {
			*main = *place;
			/* The sentence names one thread on the path, so it sums the time of that
			 * thread only. */
			for (const struct share *other = place + 1;
			     other < places.at + places.count; other++) {
				if (other->piece.cause == piece->cause &&
				    other->piece.cpu == piece->cpu &&
				    other->piece.is_before_waking == piece->is_before_waking &&
				    piece_is_spin(&other->piece) == piece_is_spin(piece) &&
				    other->piece.blind_spot == piece->blind_spot &&
				    other->piece.culprit.pid == piece->culprit.pid &&
				    other->piece.culprit.comm == piece->culprit.comm &&
				    stall->links.at[other->piece.link].who.pid ==
					    stall->links.at[piece->link].who.pid)
					main->time += other->time;
			}
			return true;
		}
	}
	return false;
}

/* It waits for a thread that is kept off its CPU by one that could not preempt it directly. */
static bool is_inversion(const struct stall *stall, const struct piece *piece)
{
	const struct sched_task *stalled = &stall->links.at->who;

	return piece->cause == CAUSE_PREEMPTED && !piece->is_before_waking && piece->link &&
	       is_real_time(stalled) && piece->culprit.prio > stalled->prio;
}

static const char *verdict(const struct stall *stall, const struct share *main)
{
	const struct piece *piece = &main->piece;
	enum link_kind kind = stall->links.at[piece->link].kind;

	if (is_inversion(stall, piece))
		return "a priority inversion";
	if (piece_is_spin(piece))
		return "spinning for a lock";
	switch (piece->cause) {
	case CAUSE_RUNNING:
		return !piece->link	     ? "its own work"
		       : kind == LINK_HOLDER ? "a lock that was held for long"
					     : "another thread's work";
	case CAUSE_PREEMPTED:
		if (piece->is_before_waking)
			return "an interrupt that came late";
		if (kind >= LINK_TIMER)
			return kind == LINK_TIMER ? "a timer that was delivered late"
						  : "an interrupt that was handled late";
		return piece->link ? "a thread that it needed was kept off its CPU"
				   : "it was kept off its CPU";
	case CAUSE_IRQ:
		return "interrupts";
	case CAUSE_IDLE:
		return "a CPU that stayed idle";
	case CAUSE_TIMER:
		return piece->link ? "a thread that it needed was asleep" : "its own sleep";
	case CAUSE_IO:
		return "I/O";
	default:
		return "the recording cannot tell why";
	}
}

static void put_stall(const struct stall *stall, struct text *text)
{
	const struct stall_kind *kind = stall->table ? stall->table->stall : NULL;

	put_thread(text, &(struct sched_task){ stall->comm, stall->pid }, false);
	if (!kind) {
		text_printf(text, " over %s", duration_text(stall->end - stall->start).at);
		return;
	}

	const char *slot = strstr(kind->rest, "{}");

	text_printf(text, " %s %s%s ", kind->verb, stall->least ? "at least " : "",
		    duration_text(stall_length(stall)).at);
	if (!slot) {
		text_printf(text, "%s", kind->rest);
		return;
	}
	text_add(text, kind->rest, slot - kind->rest);
	if (stall->detail.is_number)
		text_printf(text, "%" PRId64, stall->detail.number);
	else
		text_printf(text, "%s", stall->detail.text ?: "unknown");
	text_printf(text, "%s", slot + 2);
}

void word_headline(const struct stall *stall, struct text *text)
{
	struct share main;
	struct short_text start = seconds_text(stall->start);

	put_stall(stall, text);
	text_printf(text, ", from %.*s s", (int)strlen(start.at) - 3, start.at);
	if (!find_main_cause(stall, &main))
		text_printf(text, ".");
	else if (2 * main.time >= stall->end - stall->start)
		text_printf(text, ": %s.", verdict(stall, &main));
	else if (main.piece.cause == CAUSE_UNKNOWN)
		text_printf(text, ": several causes, of which the largest is unknown.");
	else
		text_printf(text, ": %s (the largest of several causes).", verdict(stall, &main));
}

/* "It waited for A, which waited for B" */
static void put_chain(const struct stall *stall, uint32_t index, struct text *text)
{
	static const char *const verbs[] = {
		[LINK_WAKER] = "waited for",
		[LINK_HOLDER] = "spun for a lock held by",
		[LINK_PARENT] = "had yet to be started by",
		[LINK_TIMER] = "needed its timer run by",
		[LINK_INTERRUPT] = "needed its interrupt handled by",
	};
	const struct link *link = &stall->links.at[index];

	if (link->depth > LINKS_TOLD_MAX) {
		text_printf(text, "Through %u other threads, it waited for ", link->depth - 1);
	} else if (link->depth > 1) {
		put_chain(stall, link->above, text);
		text_printf(text, ", which %s ", verbs[link->kind]);
	} else {
		text_printf(text, "It %s ", verbs[link->kind]);
	}
	put_thread(text, &link->who, false);
}

static void put_preemption(const struct stall *stall, const struct piece *piece, const char *time,
			   struct text *text)
{
	if (piece->is_before_waking) {
		text_printf(text, "%swas due for %s before its interrupt came, while ",
			    piece->link ? "" : "It ", time);
		put_thread(text, &piece->culprit, false);
		text_printf(
			text,
			" had CPU %u. Interrupts were off, or firmware or a hypervisor held the CPU.",
			piece->cpu);
		return;
	}
	put_thread(text, &piece->culprit, false);
	text_printf(text, " kept %soff CPU %u for %s.", piece->link ? "" : "it ", piece->cpu, time);
	if (is_real_time(&stall->links.at[piece->link].who) && !is_real_time(&piece->culprit))
		text_printf(
			text,
			" A normal task gets ahead of a real-time one through the kernel's fair "
			"server or RT throttling, or by having preemption or interrupts off.");
}

static bool is_part_of(const struct piece *piece, const struct share *share)
{
	const struct piece *wanted = &share->piece;

	return piece->link == wanted->link && piece->cause == wanted->cause &&
	       piece->cpu == wanted->cpu && piece->culprit.pid == wanted->culprit.pid;
}

/*
 * No event says that a thread is throttled, but little else leaves a preempted thread's own CPU
 * idle. A deadline thread may get another CPU with its new runtime.
 */
static void put_throttling(const struct stall *stall, const struct share *main, struct text *text)
{
	const struct sched_task *who = &stall->links.at[main->piece.link].who;
	bool is_deadline = is_real_time(who) && who->prio < 0;
	int64_t time = 0;

	VECTOR_EACH(share, &stall->shares) {
		if (is_part_of(&share->piece, main) && share->piece.was_preempted &&
		    (is_deadline || !share->piece.was_moved))
			time += share->time;
	}
	if (time > main->time / 2)
		text_printf(text, " That is how throttling looks: %s.",
			    is_deadline ? "a deadline thread that has used up its runtime"
			    : is_real_time(who)
				    ? "real-time threads that have used up sched_rt_runtime_us"
				    : "a cgroup that has used up its cpu.max");
}

/* A softirq is not the work of the task under it, so that task is only a lead to follow. */
static void put_sender(const struct sched_task *sender, struct text *text)
{
	if (!sender->pid)
		return;
	text_printf(text, " If the sender is on this machine, it may be ");
	put_thread(text, sender, false);
	text_printf(text, ", which had the CPU when the packet came.");
}

/* Where most of the main cause lies in waits that began elsewhere, it is not the whole story. */
static void put_move(const struct stall *stall, const struct share *main, struct text *text)
{
	const struct piece *first = NULL;
	int64_t time = 0;

	VECTOR_EACH(share, &stall->shares) {
		const struct piece *piece = &share->piece;

		if (!piece->was_moved || !is_part_of(piece, main))
			continue;
		first = first ?: piece;
		time += piece->moved_from == first->moved_from ? share->time : 0;
	}
	if (first && time > main->time / 2 && main->piece.cause != CAUSE_UNKNOWN)
		text_printf(text,
			    " That wait began on CPU %u, and may have gone on there until it was "
			    "moved.",
			    first->moved_from);
}

void word_main_cause(const struct stall *stall, struct text *text)
{
	struct share main;

	text_add(text, "", 0);
	if (!find_main_cause(stall, &main))
		return;

	const struct piece *piece = &main.piece;
	struct short_text time = duration_text(main.time);
	const char *name = piece->culprit.comm ?: "with no name";

	if (piece->link) {
		put_chain(stall, piece->link, text);
		text_printf(text, piece->cause == CAUSE_UNKNOWN ? ". " : ", which ");
	} else if (piece->cause != CAUSE_PREEMPTED && piece->cause != CAUSE_UNKNOWN) {
		text_printf(text, "It ");
	}
	switch (piece->cause) {
	case CAUSE_RUNNING:
		text_printf(text, "ran for %s%s.", time.at,
			    piece_is_spin(piece) ? " while it waited for a lock" : "");
		break;
	case CAUSE_PREEMPTED:
		put_preemption(stall, piece, time.at, text);
		break;
	case CAUSE_IRQ:
		text_printf(text, "was held up for %s by the interrupt '%s' on CPU %u.", time.at,
			    name, piece->cpu);
		break;
	case CAUSE_IDLE:
		text_printf(text, "was due to run for %s while CPU %u was idle.", time.at,
			    piece->cpu);
		put_throttling(stall, &main, text);
		break;
	case CAUSE_TIMER:
		text_printf(text, "slept on a timer for %s.", time.at);
		break;
	case CAUSE_IO:
		text_printf(text, "waited %s for ", time.at);
		put_device(text, piece);
		text_printf(text, ".");
		put_sender(&piece->sender, text);
		break;
	case CAUSE_UNKNOWN:
		text_printf(text, "For %s the cause is unknown (%s).", time.at,
			    blind_spots[piece->blind_spot].brief);
		break;
	}
	put_move(stall, &main, text);
}
