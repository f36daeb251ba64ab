/* Waits for any kernel lock, from contention_begin to contention_end. */
#include <inttypes.h>
#include <stdio.h>

#include "analyzer/machine/gaps.h"
#include "analyzer/machine/stacks.h"
#include "analyzer/machine/suspends.h"
#include "analyzer/machine/task_names.h"
#include "analyzer/machine/thread_exits.h"
#include "analyzer/tally/dropped_counts.h"
#include "analyzer/tally/feed.h"
#include "formats/events/locking.h"

enum {
	TYPE,
	LOCK,
	CPU,
	PID,
	COMM,
	STACK,
	CALLER,
	KEYS
};
enum {
	WAIT
};

/* The kernel's LCB_F_ flags. */
enum {
	SPIN = 1,
	READ = 2,
	WRITE = 4,
	RT = 8,
	PERCPU = 16,
	MUTEX = 32
};

/* The names are those of `perf lock contention`. */
static const char *const types[] = {
	"mutex",      "spinlock",  "rwlock:R",	  "rwlock:W",	 "rwsem:R",
	"rwsem:W",    "rt-mutex",  "rwlock-rt:R", "rwlock-rt:W", "pcpu-sem:R",
	"pcpu-sem:W", "semaphore", NULL,
};
static const uint32_t type_flags[] = {
	MUTEX, SPIN,	  SPIN | READ, SPIN | WRITE,  READ,	      WRITE,
	RT,    RT | READ, RT | WRITE,  PERCPU | READ, PERCPU | WRITE, 0,
};

static const struct key contention_keys[] = {
	[TYPE] = { "type", KEY_TEXT, "the kind of lock", types },
	[LOCK] = { "lock", KEY_TEXT, "its symbol, else its address" },
	[CPU] = { "cpu", KEY_NUMBER, "the CPU on which the wait began" },
	[PID] = { "pid", KEY_NUMBER, "the thread that waited" },
	[COMM] = { "comm", KEY_TEXT, "its name" },
	STACK_KEYS(STACK, CALLER, "where the wait began"),
	{ NULL },
};

static const struct measure contention_measures[] = {
	[WAIT] = { "wait", MEASURE_STRETCH, "time spent waiting for a contended lock", "waits" },
	{ NULL },
};

struct wait {
	int64_t start;
	uint64_t exits_mark;
	uint32_t flags; /* of its latest begin */
	bool has_inner_wait; /* for the spinlock inside the lock */
	key_value keys[KEYS];
};

struct contention {
	const struct context *context;
	struct map waits; /* by task and lock, since a wait can nest in another */
	struct gaps gaps;
	struct suspends suspends;
	struct thread_exits exits;
	uint64_t across_gap, across_suspend, unbegun, unended;
};

static const char *type_name(uint32_t flags)
{
	size_t i = 0;

	while (types[i] && type_flags[i] != (flags & MUTEX ?: flags))
		i++;
	return types[i];
}

static const char *lock_name(const struct context *context, const struct contended_lock *lock)
{
	char address[32];

	if (lock->symbol || !lock->lock_addr || !(context->used_keys & KEY_BIT(LOCK)))
		return lock->symbol;
	return names_intern(context->recording->names, address,
			    snprintf(address, sizeof(address), "0x%" PRIx64, lock->lock_addr));
}

/* If WAIT cannot have lasted until EVENT, returns the count of those left out like it. */
static uint64_t *interruption(struct contention *contention, const struct wait *wait,
			      const struct event *event)
{
	if (gaps_overlap(&contention->gaps, wait->start, event->time))
		return &contention->across_gap;
	if (thread_has_exited(&contention->exits, event->pid, wait->exits_mark))
		return &contention->unended;
	if (suspends_overlap(&contention->suspends, wait->start, event->time))
		return &contention->across_suspend;
	return NULL;
}

/* A wait for the spinlock inside a lock is kept beside the wait for that lock. */
#define WAIT_KEY(event, is_inner)                       \
	MAP_KEY(task_identity(event) << 1 | (is_inner), \
		EVENT_FIELDS(contended_lock, event)->lock_addr)

/*
 * An rt-mutex and a semaphore start with a spinlock of their own, which so has the same address. A
 * waiter takes it each time that it wakes up. Where the recording hides addresses, all are 0, and a
 * spin that begins during any wait lies inside it.
 */
static bool spins_inside(struct contention *contention, const struct event *event)
{
	const struct contended_lock *lock = EVENT_FIELDS(contended_lock, event);

	if (lock->lock_addr ? lock->flags != SPIN : (lock->flags & (SPIN | MUTEX)) != SPIN)
		return false;

	struct wait *outer = map_find(&contention->waits, WAIT_KEY(event, false));

	if (!outer || (lock->lock_addr && outer->flags && !(outer->flags & RT)) ||
	    thread_has_exited(&contention->exits, event->pid, outer->exits_mark))
		return false;
	outer->has_inner_wait = true;
	return true;
}

static void on_begin(void *state, const struct event *event)
{
	struct contention *contention = state;
	const struct contended_lock *lock = EVENT_FIELDS(contended_lock, event);

	if (feed_is_full(contention->context->feed, contention->waits.count, "waits"))
		return;

	bool has_begun, is_inner = spins_inside(contention, event);
	struct wait *wait = map_claim(&contention->waits, WAIT_KEY(event, is_inner), &has_begun);
	uint32_t flags = lock->flags;

	if (has_begun) {
		uint64_t *left_out = interruption(contention, wait, event);
		/*
		 * A mutex begins again whenever it turns from spinning to sleeping, or back. It
		 * never begins the same way twice in a row, and a new wait starts with spinning.
		 */
		bool turns = flags & wait->flags & MUTEX && flags != wait->flags;
		bool goes_on = left_out == &contention->across_gap
				       ? flags == MUTEX
				       : turns && left_out != &contention->unended;

		if (goes_on) {
			wait->flags = flags;
			return;
		}
		++*(left_out ?: &contention->unended);
		feed_lost_end(contention->context->feed, WAIT, wait->keys, wait->start,
			      event->time);
	}
	*wait = (struct wait){ event->time, thread_exits_mark(&contention->exits), flags,
			       .keys = {
				       [TYPE] = key_text(type_name(flags)),
				       [LOCK] = key_text(lock_name(contention->context, lock)),
				       [CPU] = event->cpu,
				       [PID] = key_pid(event->pid),
				       [COMM] = key_text(task_name(contention->context,
								   KEY_BIT(COMM), event)),
				       [STACK] = key_text(contention->context->stack->frames),
				       [CALLER] = key_text(contention->context->stack->caller),
			       } };
}

static void on_end(void *state, const struct event *event)
{
	struct contention *contention = state;
	struct wait *wait = map_find(&contention->waits, WAIT_KEY(event, false));

	if (wait && wait->has_inner_wait) {
		wait->has_inner_wait = false;
		wait = map_find(&contention->waits, WAIT_KEY(event, true));
	}
	if (!wait) {
		contention->unbegun++;
		return;
	}

	uint64_t *left_out = interruption(contention, wait, event);

	if (left_out)
		++*left_out;
	else
		feed_stretch(contention->context->feed, WAIT, wait->keys, wait->start, event->time);
	if (left_out == &contention->across_gap)
		feed_unfinished(contention->context->feed, WAIT, wait->keys, wait->start,
				event->time);
	map_remove(&contention->waits, wait);
}

static void contention_finish(void *state)
{
	struct contention *contention = state;
	struct feed *feed = contention->context->feed;
	int64_t last = contention->context->recording->found.last;

	MAP_EACH(struct wait, wait, &contention->waits) {
		/* A spin that goes on past a gap has far more likely lost its end than hung. */
		if (wait->flags & SPIN && gaps_overlap(&contention->gaps, wait->start, last))
			feed_lost_end(feed, WAIT, wait->keys, wait->start, last);
		else if (!thread_has_exited(&contention->exits, (int32_t)wait->keys[PID],
					    wait->exits_mark) &&
			 !suspends_overlap(&contention->suspends, wait->start, last))
			feed_unended(feed, WAIT, wait->keys, wait->start, last);
	}
	warn_of_dropped(
		contention->context,
		(const struct dropped_count[]){
			{ contention->across_gap, "wait", "across a gap" },
			{ contention->across_suspend, "wait", "across a suspend" },
			{ contention->unended + contention->waits.count, "wait", "with no end" },
			{ contention->unbegun, "end", "with no begin" },
			{ 0 } });
}

static void contention_start(void *state, const struct context *context)
{
	struct contention *contention = state;

	contention->context = context;
	map_init(&contention->waits, 2, sizeof(struct wait));
	thread_exits_init(&contention->exits);
}

static void contention_release(void *state)
{
	struct contention *contention = state;

	map_deinit(&contention->waits);
	thread_exits_deinit(&contention->exits);
}

static const struct subscription contention_events[] = {
	{ &contention_begin, on_begin },	  { &contention_end, on_end },
	{ NOTE_GAPS(contention, gaps) },	  { NOTE_SUSPENDS(contention, suspends) },
	{ NOTE_THREAD_EXITS(contention, exits) }, { NULL },
};

/* clang-format off */
static const struct section_layout contention_section = {
	.title = "Kernel lock contention",
	.rank = 60,
	.charts = {
		{ "Contention by type of lock", CHART_STACK, QUANTITY_NS, "wait", { "type" }, "types" },
	},
	.lists = {
		{ "Longest contended waits", { LIST_WORST("type,lock,cpu,pid,comm", "wait") },
		  { "Longest contended wait", "{comm} ({pid}) on CPU {cpu}, for {type} {lock}", "duration" },
		  .stall_rank = 40 },
		{ "Contention by type of lock", { LIST_TOTAL("type", "wait,waits,wait_max") } },
		{ "Contention by caller", { LIST_TOTAL("caller,type", "wait,waits,wait_max") },
		  .needs = "caller" },
	},
};
/* clang-format on */

static const struct metric contention_metrics[] = {
	{ "contention.wait_mean", "wait_mean", DIMENSION_TIME, NS_PER_US, METRIC_GATED,
	  "the mean wait for a type of kernel lock", .stretch = "wait" },
	{ "contention.wait_max", "wait_max", DIMENSION_TIME, 10 * NS_PER_US, 0, "the longest wait",
	  .stretch = "wait" },
	{ NULL },
};

const struct analysis contention_analysis = {
	.name = "contention",
	.summary = "waits for any kernel lock",
	.examples = { { "--total --by type,lock --sort wait", "the locks that cost the most time" },
		      { "--worst 10 --where type=mutex", "the ten longest waits for a mutex" } },
	.keys = contention_keys,
	.measures = contention_measures,
	.default_keys = "type",
	.default_values = "waits,wait,wait_max",
	.wide_key = "type",
	.section = &contention_section,
	.metrics = &(
		const struct metric_set){ .rank = 40, .by = "type", .metrics = contention_metrics },
	.advice = "Kernels have these events from 5.19 on.",
	.stall = &(const struct stall_kind){ "wait", "waited", "for a kernel lock ({})", "type" },
	.events = contention_events,
	.needs = { ANY_OF(&contention_begin), ANY_OF(&contention_end) },
	.naming_keys = KEY_BIT(COMM),
	.state_size = sizeof(struct contention),
	.start = contention_start,
	.finish = contention_finish,
	.release = contention_release,
};
