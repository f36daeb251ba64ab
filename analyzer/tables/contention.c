/* Waits for any kernel lock, from contention_begin to contention_end. */
#include <inttypes.h>
#include <stdio.h>

#include "analyzer/locks/contended_waits.h"
#include "analyzer/machine/cgroups.h"
#include "analyzer/machine/stacks.h"
#include "analyzer/machine/task_names.h"
#include "analyzer/tally/dropped_counts.h"
#include "analyzer/tally/feed.h"

enum {
	TYPE,
	LOCK,
	CPU,
	PID,
	COMM,
	STACK_KEY_PLACES(STACK),
	TGID,
	CGROUP,
	KEYS
};
_Static_assert(KEYS <= CONTENDED_KEYS, "a wait has room for its keys");
enum {
	WAIT
};

/* The names are those of `perf lock contention`. */
static const char *const types[] = {
	"mutex",      "spinlock",  "rwlock:R",	  "rwlock:W",	 "rwsem:R",
	"rwsem:W",    "rt-mutex",  "rwlock-rt:R", "rwlock-rt:W", "pcpu-sem:R",
	"pcpu-sem:W", "semaphore", NULL,
};
static const uint32_t type_flags[] = {
	LCB_MUTEX,
	LCB_SPIN,
	LCB_SPIN | LCB_READ,
	LCB_SPIN | LCB_WRITE,
	LCB_READ,
	LCB_WRITE,
	LCB_RT,
	LCB_RT | LCB_READ,
	LCB_RT | LCB_WRITE,
	LCB_PERCPU | LCB_READ,
	LCB_PERCPU | LCB_WRITE,
	0,
};

static const struct key contention_keys[] = {
	[TYPE] = { "type", KEY_TEXT, "the kind of lock", types },
	[LOCK] = { "lock", KEY_TEXT, "its symbol, else its address" },
	[CPU] = { "cpu", KEY_NUMBER, "the CPU on which the wait began" },
	[PID] = { "pid", KEY_NUMBER, "the thread that waited" },
	[COMM] = { "comm", KEY_TEXT, "its name" },
	STACK_KEYS(STACK, "where the wait began"),
	TGID_KEY(TGID),
	CGROUP_KEY(CGROUP),
	{ NULL },
};

static const struct measure contention_measures[] = {
	[WAIT] = { "wait", MEASURE_STRETCH, "time spent waiting for a contended lock", "waits" },
	{ NULL },
};

struct contention {
	const struct context *context;
	struct contended_waits waits;
	uint64_t paired[PAIRINGS];
};

static const char *type_name(uint32_t flags)
{
	size_t i = 0;

	while (types[i] && type_flags[i] != (flags & LCB_MUTEX ?: flags))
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

static void on_begin(void *state, struct contended_wait *wait, const struct event *event)
{
	struct contention *contention = state;
	const struct context *context = contention->context;
	const struct contended_lock *lock = EVENT_FIELDS(contended_lock, event);

	wait->keys[TYPE] = key_text(type_name(lock->flags));
	wait->keys[LOCK] = key_text(lock_name(context, lock));
	wait->keys[CPU] = event->cpu;
	wait->keys[PID] = key_pid(event->pid);
	wait->keys[COMM] = key_text(task_name(context, KEY_BIT(COMM), event));
	set_stack_keys(&wait->keys[STACK], context->stack);
	wait->keys[TGID] = task_tgid(context, TGID, event->pid);
	wait->keys[CGROUP] = task_cgroup(context, CGROUP, event->pid, event->time, NULL);
}

static void on_end(void *state, const struct contended_wait *wait, int64_t now,
		   enum pairing pairing, bool is_lost)
{
	struct contention *contention = state;
	struct feed *feed = contention->context->feed;

	contention->paired[is_lost && !pairing ? PAIR_ACROSS_EXIT : pairing]++;
	if (is_lost)
		feed_lost_end(feed, WAIT, wait->keys, wait->start, now);
	else if (pairing == PAIR_WHOLE)
		feed_stretch(feed, WAIT, wait->keys, wait->start, now);
	else if (pairing == PAIR_ACROSS_GAP)
		feed_unfinished(feed, WAIT, wait->keys, wait->start, now);
}

static void contention_finish(void *state)
{
	struct contention *contention = state;
	struct feed *feed = contention->context->feed;
	int64_t last = contention->context->recording->found.last;

	MAP_EACH(struct contended_wait, wait, &contention->waits.open) {
		/* A spin that goes on past a gap has far more likely lost its end than hung. */
		if (wait->flags & LCB_SPIN &&
		    gaps_overlap(&contention->waits.gaps, wait->start, last))
			feed_lost_end(feed, WAIT, wait->keys, wait->start, last);
		else if (!thread_has_exited(&contention->waits.exits, wait->pid,
					    wait->exits_mark) &&
			 !suspends_overlap(&contention->waits.suspends, wait->start, last))
			feed_unended(feed, WAIT, wait->keys, wait->start, last);
	}
	warn_of_dropped(
		contention->context,
		(const struct dropped_count[]){
			{ contention->paired[PAIR_ACROSS_GAP], "wait", "across a gap" },
			{ contention->paired[PAIR_ACROSS_SUSPEND], "wait", "across a suspend" },
			{ contention->paired[PAIR_ACROSS_EXIT] + contention->waits.open.count,
			  "wait", "with no end" },
			{ contention->waits.unbegun, "end", "with no begin" },
			{ 0 } });
}

static void contention_start(void *state, const struct context *context)
{
	struct contention *contention = state;

	contention->context = context;
	contended_waits_init(&contention->waits, context->feed, on_begin, on_end, contention);
}

static void contention_release(void *state)
{
	contended_waits_deinit(&((struct contention *)state)->waits);
}

static const struct subscription contention_events[] = {
	{ TRACKER(contended_wait_events, contention, waits) },
	{ NULL },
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
		  { "Longest contended wait", "{comm} ({pid}), for {type} {lock}", "duration" },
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
	{ "contention.wait_max", "wait_max", DIMENSION_TIME, 10 * NS_PER_US, 0,
	  "the longest wait for a type of kernel lock", .stretch = "wait" },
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
	.stall = &(const struct stall_kind){ "wait", "waited", "for a kernel lock ({})", "type",
					     .least_excess = 5 * NS_PER_MS,
					     .title = "A wait for a kernel lock ({})", .rank = 60,
					     .lock_track = "Waits for kernel locks" },
	.events = contention_events,
	.needs = { ANY_OF(&contention_begin), ANY_OF(&contention_end) },
	.naming_keys = KEY_BIT(COMM),
	.state_size = sizeof(struct contention),
	.start = contention_start,
	.finish = contention_finish,
	.release = contention_release,
};
