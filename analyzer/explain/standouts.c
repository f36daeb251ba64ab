#include "analyzer/explain/standouts.h"

#include "analyzer/explain/code_words.h"
#include "analyzer/explain/platform_spans.h"
#include "analyzer/explain/shares.h"

/* Only its path shows whether a stall is routine, so candidates are followed in growing batches. */
#define FIRST_BATCH 64
#define CANDIDATES_MAX 16384
/* A stall stands out at this many times the upper quartile of its subject. */
#define FAR_LONGER 4
/* A span or a response does at this many times the median too, however often that happens. */
#define FAR_FROM_MEDIAN 20
/* An uninterruptible sleep of this length is a hang, whatever ended it. */
#define HANG (10 * NS_PER_S)
/* A wait of a subject with no usual length needs this many times its table's least excess. */
#define RARE_SUBJECT_FACTOR 5
/* The deepest idle states, and a virtual machine's CPUs, take a few milliseconds to wake. */
#define ORDINARY_WAKEUP (5 * NS_PER_MS)

/* From nice 10 on, a task has asked to wait for the others. */
#define BACKGROUND_PRIO 130
/* Beside the first finding, one that is this many times shorter is of no interest, up to a point.
 */
#define DWARFED 5
#define NEVER_DWARFED (25 * NS_PER_MS)

enum rank {
	MISSED_DEADLINE,
	USER_WAITED,
	FAR_FROM_USUAL,
	IF_THROTTLED, /* A limit is worth knowing of, however usual. */
	NOTHING_SPECIAL,
};

static bool is_recorder(const char *comm)
{
	static const char *const recorders[] = {
		"ftally-record",   "trace-cmd", "perf",	  "perf-exec",
		"simpleperf",	   "perfetto",	"traced", "traced_*",
		"stack-unwinding", "atrace",	"lttng",  "lttng-*",
	};

	for (size_t i = 0; comm && i < COUNT_OF(recorders); i++) {
		if (text_matches(recorders[i], comm))
			return true;
	}
	return false;
}

static bool is_never_a_finding(const struct stall *stall)
{
	return is_recorder(stall->comm) || (stall->is_async && stall->least) ||
	       !stall_length(stall);
}

/* Sets *EXCESS, by which those of one rank are ordered. */
static enum rank rank_of(const struct stall *stall, int64_t *excess)
{
	const struct stall_kind *kind = stall->table->stall;
	const struct platform_span *known = platform_span_of(stall);
	int64_t length = stall_length(stall);

	if (stall_missed_deadline(stall)) {
		*excess = length - stall->deadline;
		return MISSED_DEADLINE;
	}
	*excess = length - stall->usual.median;
	/* What a loop does after its last cycle is no response. */
	if (kind->deadline && stall->least)
		return NOTHING_SPECIAL;
	if (known) {
		*excess = length;
		return length > known->slow ? USER_WAITED : NOTHING_SPECIAL;
	}

	/* Nobody wants to wait, but a span or a response may be long by design. */
	bool is_wait = !kind->is_span && !kind->deadline;
	bool is_far = length / FAR_LONGER >= stall->usual.upper_quartile ||
		      (!is_wait && length / FAR_FROM_MEDIAN >= stall->usual.median);

	if (stall->usual.count >= USUAL_COUNT_MIN
		    ? is_far && *excess >= kind->least_excess
		    : is_wait && length >= RARE_SUBJECT_FACTOR * kind->least_excess)
		return FAR_FROM_USUAL;
	*excess = length;
	return is_wait && length >= kind->least_excess ? IF_THROTTLED : NOTHING_SPECIAL;
}

const char *standout_reason(const struct stall *stall)
{
	int64_t excess;

	switch (rank_of(stall, &excess)) {
	case MISSED_DEADLINE:
		return "a missed deadline";
	case USER_WAITED:
		return platform_span_of(stall)->what;
	case FAR_FROM_USUAL:
		return stall->usual.count >= USUAL_COUNT_MIN ? "far longer than usual"
							     : "a long wait";
	default:
		return "a wait for a limit";
	}
}

static int most_striking_first(const void *left, const void *right)
{
	const struct stall *a = left, *b = right;
	int64_t excess_a, excess_b;
	enum rank rank_a = rank_of(a, &excess_a), rank_b = rank_of(b, &excess_b);

	return ORDER(rank_a, rank_b) ?: ORDER(excess_b, excess_a) ?: ORDER(a->start, b->start) ?: ORDER(a->pid, b->pid) ?: ORDER(a->end, b->end);
}

static int64_t time_of(const struct stall *stall, unsigned int causes)
{
	int64_t time = 0;

	VECTOR_EACH(share, &stall->shares)
		time += causes >> share->piece.cause & 1 ? share->time : 0;
	return time;
}

/* Over half of the stall has a cause other than a timer's sleep or an unknown one. */
static bool shows_who_held_it_up(const struct stall *stall)
{
	return 2 * time_of(stall, 1U << CAUSE_TIMER | 1U << CAUSE_UNKNOWN) <
	       stall->end - stall->start;
}

static bool mostly_sleeps(const struct stall *stall)
{
	return stall->slept / 9 > (stall->end - stall->start) / 10;
}

/* EXAMPLE is a span of the same subject and of the usual length, or NULL. */
static bool is_routine(const struct stall *stall, const struct stall *example)
{
	const struct stall_kind *kind = stall->table->stall;
	int64_t excess, length = stall->end - stall->start;
	enum rank rank = rank_of(stall, &excess);
	SCOPED(free) struct shares main = main_cause(stall);

	if (rank == IF_THROTTLED)
		return 2 * time_of(stall, 1U << CAUSE_THROTTLED) < length;
	/* A loop that sleeps from some cycle on may just have ended. */
	if (rank != FAR_FROM_USUAL)
		return stall->least && mostly_sleeps(stall);
	if (main.count && main.at->piece.cause == CAUSE_PREEMPTED &&
	    (is_recorder(main.at->piece.culprit.comm) ||
	     (!main.at->piece.link && stall->links.at->who.prio >= BACKGROUND_PRIO)))
		return true;
	if (length < ORDINARY_WAKEUP && 2 * time_of(stall, 1U << CAUSE_IDLE) > length)
		return true;
	/*
	 * A span that another thread began is followed on the thread that ends it. That one may
	 * simply sleep until the work reaches it, which tells nothing.
	 */
	if (stall->begun_by.pid)
		return !shows_who_held_it_up(stall);
	if (kind->is_span || kind->deadline)
		return mostly_sleeps(stall) &&
		       !(example && 2 * example->slept < example->end - example->start &&
			 shows_who_held_it_up(stall));
	/* Drivers' threads rest and poll in uninterruptible sleep. */
	return stall->detail.text && text_equal(stall->detail.text, "blocked") && length < HANG &&
	       !shows_who_held_it_up(stall);
}

static bool is_same_subject(const struct stall *a, const struct stall *b)
{
	if (a->table != b->table || (a->table->stall->is_by_thread && a->comm != b->comm))
		return false;
	return (a->detail.text == b->detail.text && a->detail.number == b->detail.number) ||
	       (platform_span_of(a) && platform_span_of(a) == platform_span_of(b));
}

/* Whether the same fault came again, at another time. */
static bool is_repeat(const struct stall *chosen, const struct shares *first,
		      const struct stall *other, const struct shares *second)
{
	const struct piece *a = &first->at->piece, *b = &second->at->piece;
	int64_t excess;

	if (a->cause != b->cause || a->culprit.comm != b->culprit.comm ||
	    (a->cause == CAUSE_RUNNING && main_span(first) != main_span(second)))
		return false;
	/* A limit or a device may be another one for another thread. */
	if (a->culprit.pid <= 0)
		return chosen->comm == other->comm;
	return is_same_subject(chosen, other) || chosen->pid == other->pid ||
	       rank_of(other, &excess) >= FAR_FROM_USUAL;
}

/* One incident can show as several stalls: in other tables, nested spans or other threads. */
static bool tells_the_same(const struct stall *chosen, const struct stall *other)
{
	SCOPED(free) struct shares first = main_cause(chosen), second = main_cause(other);
	int64_t overlap = MIN(chosen->end, other->end) - MAX(chosen->start, other->start);

	if (!first.count || !second.count)
		return false;

	const struct piece *a = &first.at->piece, *b = &second.at->piece;

	if (overlap <= 0)
		return is_repeat(chosen, &first, other, &second);
	if (a->culprit.pid == b->culprit.pid &&
	    (a->culprit.pid > 0 || (a->cause == b->cause && a->culprit.comm == b->culprit.comm)))
		return true;
	return 2 * overlap > MIN(chosen->end - chosen->start, other->end - other->start) &&
	       (stall_has_on_path(chosen, other->pid) || stall_has_on_path(other, chosen->pid));
}

static bool is_dwarfed(const struct stall *stall, const struct stall *first)
{
	int64_t excess;

	return rank_of(stall, &excess) >= FAR_FROM_USUAL &&
	       excess < MIN(stall_length(first) / DWARFED, NEVER_DWARFED);
}

static void keep_longest_of_each_table(struct stalls *stalls)
{
	size_t kept = 0;

	VECTOR_EACH(stall, stalls) {
		if (!is_never_a_finding(stall) &&
		    (!kept || stalls->at[kept - 1].table != stall->table)) {
			stalls->at[kept] = *stall;
			stalls->at[kept].usual = (struct usual_length){ 0 };
			kept++;
		}
	}
	stalls->count = kept;
}

/* Follows the COUNT stalls at CANDIDATES, and moves those that are findings to CHOSEN, up to MOST.
 */
static struct error *try_batch(const struct timeline *timeline, bool assumes_wakers,
			       const struct stall *candidates, size_t count, size_t most,
			       struct stalls *chosen)
{
	SCOPED(stalls) struct stalls batch = { 0 };

	/* Each is followed by its example, which is empty if it needs none. */
	for (const struct stall *stall = candidates; stall < candidates + count; stall++) {
		bool needs_one = stall->usual.example_end &&
				 (stall->table->stall->is_span || stall->table->stall->deadline);

		*VECTOR_PUSH(&batch) = *stall;
		*VECTOR_PUSH(&batch) = (struct stall){
			.start = needs_one ? stall->usual.example_start : stall->start,
			.end = needs_one ? stall->usual.example_end : stall->start,
			.pid = (int32_t)stall->usual.example_pid,
		};
	}
	TRY(explain_stalls(timeline, &(struct explain_request){ .assumes_wakers = assumes_wakers },
			   &batch));
	for (size_t i = 0; i < batch.count && chosen->count < most; i += 2) {
		struct stall *stall = &batch.at[i], *example = stall + 1;
		bool is_new = !is_routine(stall, example->start < example->end ? example : NULL) &&
			      (!chosen->count || !is_dwarfed(stall, chosen->at));

		VECTOR_EACH(earlier, chosen)
			is_new = is_new && !tells_the_same(earlier, stall);
		if (is_new) {
			*VECTOR_PUSH(chosen) = *stall;
			*stall = (struct stall){ 0 };
		}
	}
	return NULL;
}

struct error *standouts_choose(const struct timeline *timeline, bool assumes_wakers, size_t most,
			       struct stalls *stalls, bool *is_calm)
{
	SCOPED(stalls) struct stalls candidates = { 0 }, chosen = { 0 };
	int64_t excess;

	VECTOR_EACH(stall, stalls) {
		if (!is_never_a_finding(stall) && rank_of(stall, &excess) != NOTHING_SPECIAL)
			*VECTOR_PUSH(&candidates) = *stall;
	}
	VECTOR_SORT(&candidates, most_striking_first);
	candidates.count = MIN(candidates.count, CANDIDATES_MAX);
	for (size_t done = 0, size = FIRST_BATCH; done < candidates.count && chosen.count < most;
	     done += size, size *= 4)
		TRY(try_batch(timeline, assumes_wakers, candidates.at + done,
			      MIN(size, candidates.count - done), most, &chosen));
	*is_calm = !chosen.count;
	if (*is_calm) {
		keep_longest_of_each_table(stalls);
		return NULL;
	}
	stalls->count = 0;
	VECTOR_EACH(stall, &chosen) {
		stall_clear(stall);
		stall->stands_out = true;
		*VECTOR_PUSH(stalls) = *stall;
	}
	return NULL;
}
