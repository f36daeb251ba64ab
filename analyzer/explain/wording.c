#include "analyzer/explain/wording.h"

#include <inttypes.h>

#include "analyzer/explain/code_words.h"
#include "analyzer/explain/piece_words.h"
#include "analyzer/explain/platform_spans.h"
#include "analyzer/machine/throttles.h"

/* Of a longer chain of wakers, a sentence names only the last thread. */
#define LINKS_TOLD_MAX 3

/* Whether the chain down to LINK rests on --assume-wakers. */
static bool is_assumed(const struct stall *stall, uint32_t link)
{
	while (link && stall->links.at[link].kind != LINK_PROBABLE_WAKER)
		link = stall->links.at[link].above;
	return link;
}

/* Whether the stalled thread was in a page fault while it waited for the MAIN cause. */
static bool is_for_page_fault(const struct stall *stall, const struct shares *main)
{
	const struct link *link = &stall->links.at[main->at->piece.link];

	while (link->depth > 1)
		link = &stall->links.at[link->above];
	return (link->depth ? link->waited_in.kind : main_activity(main)) == IN_PAGE_FAULT;
}

/*
 * The fair scheduler takes turns within milliseconds, and favours the heavier task. A wait behind
 * one that is no heavier, and that lasts far longer than that, looks like a limit.
 */
static bool looks_throttled(const struct stall *stall, const struct shares *main)
{
	const struct piece *piece = &main->at->piece;
	int32_t prio = stall->links.at[piece->link].who.prio;
	int64_t in_long_waits = 0, behind_any = 0;

	VECTOR_EACH(share, main)
		in_long_waits +=
			share->piece.is_long_wait && !share->piece.was_moved ? share->time : 0;
	VECTOR_EACH(share, &stall->shares)
		behind_any +=
			share->piece.link == piece->link && share->piece.cause == CAUSE_PREEMPTED
				? share->time
				: 0;
	return piece->cause == CAUSE_PREEMPTED && prio >= FIRST_NORMAL_PRIO &&
	       piece->culprit.prio >= prio &&
	       piece->culprit.comm != stall->links.at[piece->link].who.comm &&
	       in_long_waits >= (piece->culprit.prio > prio ? 1 : 2) * UNFAIR_RUN &&
	       in_long_waits / 4 > behind_any / 5 && main_activity(main) <= IN_USER_CODE;
}

/* It waits for a thread that is kept off its CPU by one that could not preempt it directly. */
static bool is_inversion(const struct stall *stall, const struct piece *piece)
{
	const struct sched_task *stalled = &stall->links.at->who;

	return piece->cause == CAUSE_PREEMPTED && !piece->is_before_waking && piece->link &&
	       task_is_real_time(stalled) && piece->culprit.prio > stalled->prio;
}

static const char *verdict(const struct stall *stall, const struct shares *main)
{
	const struct piece *piece = &main->at->piece;
	enum link_kind kind = stall->links.at[piece->link].kind;

	if (is_inversion(stall, piece))
		return "a priority inversion";
	if (piece_is_spin(piece))
		return "spinning for a lock";
	switch (piece->cause) {
	case CAUSE_RUNNING:
		return kind == LINK_HOLDER || kind == LINK_OWNER ? "a lock that was held for long"
								 : NULL;
	case CAUSE_PREEMPTED:
		if (piece->is_before_waking)
			return "an interrupt that came late";
		if (looks_throttled(stall, main))
			return piece->link
				       ? "a thread that it needed was kept off its CPU, likely by throttling"
				       : "it was kept off its CPU, likely by throttling";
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
		if (piece->is_blocked)
			return "a wait that the kernel imposed";
		return piece->link ? "a thread that it needed was asleep" : "its own sleep";
	case CAUSE_IO:
		return is_for_page_fault(stall, main) ? "I/O for its page faults" : "I/O";
	case CAUSE_THROTTLED:
		return NULL;
	default:
		return "the recording cannot tell why";
	}
}

static void put_verdict(const struct stall *stall, const struct shares *main, struct text *text)
{
	const struct piece *piece = &main->at->piece;
	const char *plain = verdict(stall, main);
	size_t before;

	text_printf(text, "%s", is_assumed(stall, piece->link) ? "probably " : "");
	if (piece->cause == CAUSE_UNKNOWN && piece->is_asleep) {
		text_printf(text, "a sleep");
		before = text->count;
		word_span(stall, main, text);
		word_code(main, text);
		if (text->count > before) {
			text_printf(text, ", and the recording cannot tell what ended it");
			return;
		}
		text->count -= strlen("a sleep");
	}
	if (plain) {
		text_printf(text, "%s", plain);
	} else if (piece->cause == CAUSE_RUNNING) {
		word_work(stall, main, text);
	} else {
		text_printf(text, "%s was ", piece->link ? "a thread that it needed" : "it");
		word_limit(piece, text);
	}
}

static void put_stall(const struct stall *stall, struct text *text)
{
	const struct stall_kind *kind = stall->table ? stall->table->stall : NULL;

	if (stall->begun_by.pid) {
		text_printf(text, "The span %s took %s%s", stall->detail.text ?: "with no name",
			    stall->least ? "at least " : "", duration_text(stall_length(stall)).at);
		return;
	}
	word_thread(text, &(struct sched_task){ stall->comm, stall->pid }, false);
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
	SCOPED(free) struct shares main = main_cause(stall);
	struct short_text start = seconds_text(stall->start);
	bool is_most = 2 * shares_time(&main) >= stall->end - stall->start;

	put_stall(stall, text);
	text_printf(text, ", from %.*s s%s", (int)strlen(start.at) - 3, start.at,
		    main.count ? ": " : ".");
	if (!main.count)
		return;
	if (!is_most && main.at->piece.cause == CAUSE_UNKNOWN) {
		text_printf(text, "several causes, of which the largest is unknown.");
		return;
	}
	put_verdict(stall, &main, text);
	text_printf(text, is_most ? "." : " (the largest of several causes).");
}

void word_standing(const struct stall *stall, struct text *text)
{
	const struct platform_span *known = platform_span_of(stall);

	if (stall_missed_deadline(stall))
		text_printf(text, "Its deadline was %s.", duration_text(stall->deadline).at);
	else if (known && stall_length(stall) > known->slow)
		text_printf(text, "That is %s.", known->what);
	else if (stall->usual.count >= USUAL_COUNT_MIN)
		text_printf(text, "The usual is %s.", duration_text(stall->usual.median).at);
}

/* "It waited for A, which waited for B" */
static void put_chain(const struct stall *stall, uint32_t index, struct text *text)
{
	static const char *const verbs[] = {
		[LINK_WAKER] = "waited",
		[LINK_PROBABLE_WAKER] = "probably waited",
		[LINK_OWNER] = "was still waiting for a lock held by",
		[LINK_HOLDER] = "spun for a lock held by",
		[LINK_PARENT] = "had yet to be started by",
		[LINK_TIMER] = "needed its timer run by",
		[LINK_INTERRUPT] = "needed its interrupt handled by",
	};
	const struct link *link = &stall->links.at[index];

	if (link->depth > LINKS_TOLD_MAX) {
		text_printf(text, "Through %u other threads, it %swaited for ", link->depth - 1,
			    is_assumed(stall, index) ? "probably " : "");
		word_thread(text, &link->who, false);
		return;
	}
	if (link->depth > 1)
		put_chain(stall, link->above, text);
	text_printf(text, "%s %s", link->depth > 1 ? ", which" : "It", verbs[link->kind]);
	if (link->kind <= LINK_PROBABLE_WAKER) {
		word_sleep_place(&(struct code){ .activity = link->waited_in.activity,
						 .kind = link->waited_in.kind },
				 text);
		text_printf(text, " for");
	}
	text_printf(text, " ");
	word_thread(text, &link->who, false);
}

static void put_preemption(const struct stall *stall, const struct shares *main, const char *time,
			   struct text *text)
{
	const struct piece *piece = &main->at->piece;

	if (looks_throttled(stall, main)) {
		text_printf(text, "%swaited %s for CPU %u while ", piece->link ? "" : "It ", time,
			    piece->cpu);
		word_thread(text, &piece->culprit, false);
		text_printf(text, " ran there");
		return;
	}
	if (piece->is_before_waking)
		text_printf(text, "%swas due for %s before its interrupt came, while ",
			    piece->link ? "" : "It ", time);
	word_thread(text, &piece->culprit, false);
	if (piece->is_before_waking)
		text_printf(text, " had CPU %u", piece->cpu);
	else
		text_printf(text, " kept %soff CPU %u for %s", piece->link ? "" : "it ", piece->cpu,
			    time);
	word_code(main, text);
}

/* A sentence on how the culprit got the CPU, where its priority alone does not explain it. */
static const char *why_it_got_ahead(const struct stall *stall, const struct shares *main)
{
	const struct piece *piece = &main->at->piece;

	if (piece->is_before_waking)
		return " Interrupts were off, or firmware or a hypervisor held the CPU.";
	if (looks_throttled(stall, main))
		return " The fair scheduler seldom lets such a task run for that long, so a cgroup's cpu.max is the "
		       "likelier cause, and that task may only have used the free CPU.";
	if (!task_is_real_time(&stall->links.at[piece->link].who) ||
	    task_is_real_time(&piece->culprit))
		return "";
	if (piece->was_preempted)
		return " A normal task takes the CPU from a real-time one through the kernel's fair server or RT throttling.";
	if (main_activity(main) > IN_USER_CODE && main->at->piece.code.call_start >= 0)
		return " A normal task stays ahead of a real-time one while the kernel does not preempt it.";
	return " A normal task gets ahead of a real-time one through the kernel's fair server or RT "
	       "throttling, or by having preemption or interrupts off.";
}

/* " for 80.00 ms in the cgroup /app" */
static void put_throttled_time(const struct shares *parts, struct text *text)
{
	SCOPED(free) struct shares cgroups = shares_sum(parts, BY_CGROUP);
	const struct piece *piece = &cgroups.at->piece;
	const char *limit = piece->culprit.comm;

	text_printf(text, " for %s", duration_text(shares_time(parts)).at);
	if (piece->code.cgroup && limit != limit_names[LIMIT_DEADLINE_RUNTIME] &&
	    limit != limit_names[LIMIT_RT_RUNTIME])
		text_printf(text, " in the cgroup %s", piece->code.cgroup);
}

/* Throttling is mentioned even if it is not the main cause, since a limit is easy to raise. */
static void put_other_throttling(const struct stall *stall, struct text *text)
{
	SCOPED(free) struct shares places = shares_by_link(stall);

	VECTOR_EACH(place, &places) {
		if (place->piece.cause != CAUSE_THROTTLED ||
		    place->time < (stall->end - stall->start) / 100)
			continue;

		SCOPED(free) struct shares parts = shares_like(stall, &place->piece, true);

		text_printf(text, " Besides, ");
		word_thread(text, &stall->links.at[place->piece.link].who, false);
		text_printf(text, " was ");
		word_limit(&place->piece, text);
		if (place->piece.culprit.comm == limit_names[LIMIT_RT_RUNTIME])
			text_printf(text, ",");
		put_throttled_time(&parts, text);
		text_printf(text, ".");
		return;
	}
}

/* A softirq runs on top of whatever task has the CPU, so that task is only a possible waker. */
static void put_sender(const struct shares *main, struct text *text)
{
	SCOPED(free) struct shares all = shares_sum(main, 0);
	const struct piece *piece = &all.at->piece;

	if (!piece->sender.pid)
		return;
	text_printf(text, piece->cause == CAUSE_IO ? " If the sender is on this machine, it may be "
						   : " The waker may be ");
	word_thread(text, &piece->sender, false);
	text_printf(text, piece->cause == CAUSE_IO
				  ? ", which had the CPU when the packet came."
				  : ", which was running then; --assume-wakers follows it.");
}

/* If the thread was migrated while it waited, part of the wait was behind another CPU's tasks. */
static void put_move(const struct shares *main, struct text *text)
{
	const struct piece *first = NULL;
	int64_t time = 0;

	VECTOR_EACH(share, main) {
		const struct piece *piece = &share->piece;

		if (!piece->was_moved)
			continue;
		first = first ?: piece;
		time += piece->moved_from == first->moved_from ? share->time : 0;
	}
	if (first && time > shares_time(main) / 2 && first->cause != CAUSE_UNKNOWN)
		text_printf(text,
			    " That wait began on CPU %u, and may have gone on there until it was "
			    "moved.",
			    first->moved_from);
}

/* An async span belongs to no thread, so this names the one that the sentences call "it". */
static void put_followed_thread(const struct stall *stall, struct text *text)
{
	const struct platform_span *known = platform_span_of(stall);

	if (stall->pid == PID_UNKNOWN) {
		text_printf(text, "No thread is known to have ended it. ");
		return;
	}
	text_printf(text, known && known->names_package && stall->pid != stall->ended_by.pid
				  ? "The app's main thread is "
				  : "The thread that ended it is ");
	word_thread(text, &(struct sched_task){ stall->comm, stall->pid }, false);
	text_printf(text, ". ");
}

static void put_cause(const struct stall *stall, const struct shares *main, struct text *text)
{
	const struct piece *piece = &main->at->piece;
	struct short_text time = duration_text(shares_time(main));

	switch (piece->cause) {
	case CAUSE_RUNNING:
		text_printf(text, "ran for %s", time.at);
		word_code(main, text);
		text_printf(text, "%s", piece_is_spin(piece) ? " while it waited for a lock" : "");
		break;
	case CAUSE_PREEMPTED:
		put_preemption(stall, main, time.at, text);
		break;
	case CAUSE_IRQ:
		text_printf(text, "was held up for %s by the interrupt '%s' on CPU %u", time.at,
			    piece->culprit.comm ?: "with no name", piece->cpu);
		break;
	case CAUSE_IDLE:
		text_printf(text, "was due to run for %s while CPU %u was idle", time.at,
			    piece->cpu);
		break;
	case CAUSE_TIMER:
		text_printf(text,
			    piece->is_blocked ? "was kept waiting by the kernel on a timer for %s"
					      : "slept on a timer for %s",
			    time.at);
		word_code(main, text);
		break;
	case CAUSE_IO:
		text_printf(text, "waited %s for ", time.at);
		word_device(piece, text);
		word_code(main, text);
		break;
	case CAUSE_THROTTLED:
		/* The headline has named the limit. */
		text_printf(text, "was held back");
		put_throttled_time(main, text);
		break;
	case CAUSE_UNKNOWN:
		text_printf(text, "For %s the cause is unknown", time.at);
		break;
	}
}

void word_main_cause(const struct stall *stall, struct text *text)
{
	word_main_cause_before_advice(stall, BLIND_NOWHERE, text);
}

void word_main_cause_before_advice(const struct stall *stall, enum blind_spot advised,
				   struct text *text)
{
	SCOPED(free) struct shares main = main_cause(stall);
	SCOPED(free) struct text span = { 0 };

	text_add(text, "", 0);
	if (!main.count)
		return;

	const struct piece *piece = &main.at->piece;

	if (stall->begun_by.pid)
		put_followed_thread(stall, text);
	if (piece->link) {
		put_chain(stall, piece->link, text);
		text_printf(text, piece->cause == CAUSE_UNKNOWN ? ". " : ", which ");
	} else if (piece->cause != CAUSE_PREEMPTED && piece->cause != CAUSE_UNKNOWN) {
		text_printf(text, "It ");
	}
	put_cause(stall, &main, text);
	if (piece->cause == CAUSE_UNKNOWN && piece->blind_spot != advised)
		text_printf(text, " (%s)", blind_spot_brief(piece->blind_spot));
	text_printf(text, ".");
	/* The headline has the span of a sleep whose cause is unknown. */
	if (piece->cause != CAUSE_UNKNOWN || !piece->is_asleep)
		word_span(stall, &main, &span);
	if (span.count && piece->link && is_own_span(stall, main_span(&main))) {
		text_printf(text, " Meanwhile ");
		word_thread(text, &stall->links.at->who, false);
		text_printf(text, " was%s.", span.at);
	} else if (span.count) {
		text_printf(text, " That was%s.", span.at);
	}
	if (piece->cause == CAUSE_PREEMPTED)
		text_printf(text, "%s", why_it_got_ahead(stall, &main));
	if (piece->cause == CAUSE_THROTTLED && !piece->culprit.comm)
		text_printf(
			text,
			" The recording does not name the limit; for a normal task it is mostly a cgroup's cpu.max.");
	if (piece->cause != CAUSE_THROTTLED)
		put_other_throttling(stall, text);
	put_sender(&main, text);
	put_move(&main, text);
	word_faults(stall, piece->cause == CAUSE_RUNNING ? piece->link : 0, text);
}
