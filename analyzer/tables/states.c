/* What each task was doing: running, waiting for a CPU, or asleep; and because of whom. */
#include <inttypes.h>

#include "analyzer/machine/cgroups.h"
#include "analyzer/machine/cpu_log.h"
#include "analyzer/machine/machine.h"
#include "analyzer/machine/stacks.h"
#include "analyzer/spans/innermost_spans.h"

enum {
	STATE = SCHED_KEYS,
	BY_PID,
	BY_COMM,
	SPAN,
	STACK_KEY_PLACES(STACK),
	TGID,
	CGROUP,
	KEYS
};
enum {
	TIME,
	MIGRATIONS
};
#define DEFAULT_KEYS (KEY_BIT(SCHED_PID) | KEY_BIT(SCHED_COMM) | KEY_BIT(STATE))
#define BY_KEYS (KEY_BIT(BY_PID) | KEY_BIT(BY_COMM))

/* Of each CPU, the runs that are kept to say who had it during a wait. */
#define RUNS_KEPT_MAX 65536

static const struct key states_keys[] = {
	SCHED_KEY_DECLARATIONS,
	[STATE] = { "state", KEY_TEXT, "what it was doing, or empty if that is unknown",
		    task_state_names },
	[BY_PID] = { "by_pid", KEY_NUMBER,
		     "who had the CPU that it waited for, or who woke it; empty for an interrupt" },
	[BY_COMM] = { "by_comm", KEY_TEXT,
		      "that task's name, the interrupt's, or that of a limit which throttled it" },
	[SPAN] = { "span", KEY_TEXT, "its innermost open span" },
	STACK_KEYS(STACK, "where it last left its CPU"),
	TGID_KEY(TGID),
	CGROUP_KEY(CGROUP),
	{ NULL },
};

static const struct measure states_measures[] = {
	[TIME] = { "time", MEASURE_STRETCH, "time in a state", "stays" },
	[MIGRATIONS] = { "migrations", MEASURE_POINT,
			 "runs that began on another CPU than the last" },
	{ NULL },
};

struct states {
	struct innermost_spans spans;
	const struct context *context;
	VECTOR(struct cpu_past {
		struct cpu_log runs;
		int64_t forgotten_until; /* although a task was still waiting */
	})
	cpus;
	const char *unnamed_interrupts[2]; /* hard and soft */
	const char *limits[LIMITS];
	uint64_t forgotten_waits, unsure_wakers;
};

static void on_run(void *state, const struct slice *run)
{
	struct states *states = state;
	const struct machine *machine = states->context->machine;
	struct cpu_past *cpu = VECTOR_REACH(&states->cpus, run->cpu);
	struct cpu_log *runs = &cpu->runs;

	/* Looking for the oldest wait takes a step for each task, so it has to be rare. */
	if (runs->count == runs->capacity &&
	    runs->count >= MIN(machine->threads.by_pid.count, RUNS_KEPT_MAX)) {
		int64_t oldest = task_states_oldest_wait(&machine->states, run->start);

		VECTOR_FORGET(runs, oldest);
		if (runs->count > RUNS_KEPT_MAX) {
			cpu->forgotten_until = runs->at[runs->count - RUNS_KEPT_MAX - 1].end;
			VECTOR_FORGET(runs, cpu->forgotten_until);
		}
		VECTOR_RESERVE(runs, MAX(runs->count, 256));
	}
	cpu_log_add_run(runs, run);
}

static void set_waker(struct states *states, key_value *keys, const struct slice *sleep)
{
	const char *name = sleep->stay.waker_name;

	if (sleep->stay.waker == WAKER_TASK) {
		keys[BY_PID] = key_pid(sleep->stay.waker_pid);
		keys[BY_COMM] = key_text(name);
	} else if (sleep->stay.waker == WAKER_INTERRUPT) {
		keys[BY_COMM] =
			key_text(name ?: states->unnamed_interrupts[sleep->stay.is_soft_waker]);
	}
	states->unsure_wakers += sleep->stay.waker_lacks_context;
}

/* Sets the keys of the first piece of STAY from START on, and returns where that piece ends. */
static int64_t next_piece(struct states *states, const struct slice *slice, int64_t start,
			  key_value *keys)
{
	key_mask used = states->context->used_keys;
	const struct throttling *held = used & BY_KEYS && slice->thread->throttling.limit
						? &slice->thread->throttling
						: NULL;
	int64_t end = held && start < held->start ? held->start : slice->end;

	if (held && start >= held->start && start < held->end) {
		keys[BY_PID] = KEY_UNKNOWN;
		keys[BY_COMM] = key_text(states->limits[held->limit]);
		end = held->end;
	} else if (used & BY_KEYS && state_is_runnable(slice->stay.state) &&
		   slice->cpu < states->cpus.count) {
		int64_t at = start;
		const struct occupant *other =
			cpu_log_next(&states->cpus.at[slice->cpu].runs, &at, end);

		keys[BY_PID] = other ? key_pid(other->pid) : KEY_UNKNOWN;
		keys[BY_COMM] = key_text(other ? other->name : NULL);
		end = at;
	}
	if (used & KEY_BIT(SPAN)) {
		int64_t at = start;

		keys[SPAN] =
			key_text(innermost_spans_next(&states->spans, slice->task.pid, &at, end));
		end = at;
	}
	keys[CGROUP] = task_cgroup(states->context, CGROUP, slice->task.pid, start, &end);
	return end;
}

/* The stay as a whole counts under the keys of its longest piece, which it leaves in KEYS. */
static __attribute__((noinline)) void feed_in_pieces(struct states *states,
						     const struct slice *slice, key_value *keys)
{
	struct feed *feed = states->context->feed;
	int64_t length = slice->end - slice->start, longest = -1, start = slice->start;
	key_value whole[KEYS];

	do {
		int64_t end = next_piece(states, slice, start, keys);

		if (end - start == length && !slice->stay.is_cut) {
			feed_stretch(feed, TIME, keys, start, end);
			return;
		}
		feed_part(feed, TIME, keys, start, end, length);
		if (end - start > longest) {
			longest = end - start;
			memcpy(whole, keys, sizeof(whole));
		}
		start = end;
	} while (start < slice->end);
	if (slice->stay.is_cut)
		feed_cut(feed, TIME, whole, slice->start, slice->end, ENDS_HERE);
	else
		feed_whole(feed, TIME, whole, slice->start, slice->end, length);
	memcpy(keys, whole, sizeof(whole));
}

/* Those that are not DEFAULT_KEYS. Returns whether any of them may change within the stay. */
static bool set_further_keys(struct states *states, const struct slice *slice, key_value *keys)
{
	const struct context *context = states->context;
	bool is_runnable = state_is_runnable(slice->stay.state);

	sched_keys(keys, context->used_keys, slice->cpu, &slice->task);
	if (slice->cpu == CPU_UNKNOWN)
		keys[SCHED_CPU] = KEY_UNKNOWN;
	/* Nothing has told the priority of a task that was only forked. */
	if (!slice->stay.has_priority)
		keys[SCHED_CLASS] = KEY_UNKNOWN;
	keys[BY_PID] = keys[BY_COMM] = keys[SPAN] = keys[CGROUP] = KEY_UNKNOWN;
	set_stack_keys(&keys[STACK], slice->stay.stack);
	keys[TGID] = task_tgid(context, TGID, slice->task.pid);
	if (context->used_keys & BY_KEYS) {
		if (slice->stay.was_woken && slice->stay.state != TASK_UNKNOWN)
			set_waker(states, keys, slice);
		states->forgotten_waits +=
			is_runnable && slice->cpu < states->cpus.count &&
			slice->start < states->cpus.at[slice->cpu].forgotten_until;
	}
	return context->used_keys & (KEY_BIT(SPAN) | KEY_BIT(CGROUP)) ||
	       (context->used_keys & BY_KEYS && (is_runnable || slice->thread->throttling.limit));
}

static void on_stay(void *state, const struct slice *slice)
{
	struct states *states = state;
	const struct context *context = states->context;
	key_value keys[KEYS];

	keys[SCHED_PID] = key_pid(slice->task.pid);
	keys[SCHED_COMM] = key_text(slice->task.comm);
	keys[STATE] = key_text(slice->stay.state ? task_state_names[slice->stay.state - 1] : NULL);
	if (context->used_keys & ~DEFAULT_KEYS && set_further_keys(states, slice, keys))
		feed_in_pieces(states, slice, keys);
	else if (slice->stay.is_cut)
		feed_cut(context->feed, TIME, keys, slice->start, slice->end,
			 ADDS_TIME | ENDS_HERE);
	else
		feed_stretch(context->feed, TIME, keys, slice->start, slice->end);
	if (slice->stay.has_migrated)
		feed_point(context->feed, MIGRATIONS, keys, slice->start, 1);
}

static void states_start(void *state, const struct context *context)
{
	struct states *states = state;

	states->context = context;
	innermost_spans_init(&states->spans, context, context->used_keys & KEY_BIT(SPAN));
	states->unnamed_interrupts[false] = names_intern(context->recording->names, "<hardirq>", 9);
	states->unnamed_interrupts[true] = names_intern(context->recording->names, "<softirq>", 9);
	for (size_t limit = 0; limit < LIMITS; limit++) {
		SCOPED(free) char *name = xasprintf("<%s>", limit_names[limit] ?: "throttled");

		states->limits[limit] = names_intern(context->recording->names, name, strlen(name));
	}
}

static void states_finish(void *state)
{
	struct states *states = state;
	struct notes *warnings = states->context->warnings;
	const struct machine *machine = states->context->machine;

	cpu_runs_warn(&machine->runs, warnings);
	innermost_spans_finish(&states->spans);
	if (machine->states.cpus.any)
		notes_add(warnings,
			  "some CPUs were not recorded, so a thread that may have gone to "
			  "one is unknown until it shows again");
	if (!machine->states.has_wakeups)
		notes_add(
			warnings,
			"the recording has no sched_waking or sched_wakeup, so the wait for a CPU "
			"after a sleep counts as sleeping or blocked");
	if (states->unsure_wakers)
		notes_add(warnings,
			  "by_pid and by_comm are empty for %" PRIu64
			  " sleep%s: " NO_CONTEXT_ADVICE,
			  states->unsure_wakers, plural(states->unsure_wakers));
	if (states->forgotten_waits)
		notes_add(warnings,
			  "by_pid and by_comm are empty for the start of %" PRIu64
			  " wait%s that lasted past the limit of %d runs of other tasks",
			  states->forgotten_waits, plural(states->forgotten_waits), RUNS_KEPT_MAX);
}

static void states_release(void *state)
{
	struct states *states = state;

	innermost_spans_deinit(&states->spans);
	VECTOR_EACH(cpu, &states->cpus)
		free(cpu->runs.at);
	free(states->cpus.at);
}

static const struct subscription states_events[] = {
	{ STAYS(on_stay) },
	{ RUNS(on_run), .for_keys = BY_KEYS, .is_live = true },
	{ .part = interrupt_events, .for_keys = BY_KEYS },
	{ .part = timer_events, .for_keys = BY_KEYS, .is_not_recorded_by_default = true },
	{ .part = throttle_events, .for_keys = BY_KEYS, .is_not_recorded_by_default = true },
	{ TRACKER(innermost_spans_events, states, spans), .for_keys = KEY_BIT(SPAN) },
	{ NULL },
};

/* clang-format off */
/* The idle task takes no CPU from anyone. */
static const char *const taken[] = { "state=preempted", "by_pid!=0" };
/* Sleeping is what most threads do all day, and seldom a stall. */
static const char *const awake[] = { "state!=sleeping", "state!=stopped", "state!=" };
/* This names the states that are no waits, so that a trace without some wait gets no warning. */
static const char *const waits[] = { "state!=running", "state!=sleeping", "state!=stopped", "state!=", NULL };

static const struct section_layout states_section = {
	.title = "Task states",
	.rank = 25,
	.charts = {
		{ "Time of all tasks by state, less sleep", CHART_STACK, QUANTITY_NS, "time", { "state" },
		  "states", .query = { CHART_ROWS("state", "time"), .where = awake, .where_count = 3 } },
	},
	.lists = {
		{ "Longest waits of any task",
		  { LIST_WORST("state,cpu,pid,comm", "time"), .where = waits, .where_count = COUNT_OF(waits) - 1 },
		  { "Longest wait of any task", "{comm} ({pid}), {state}", "duration" },
		  .stall_rank = 60 },
		{ "Who took whose CPU",
		  { LIST_TOTAL("comm,by_comm", "time,time_pct"), .where = taken, .where_count = COUNT_OF(taken) } },
		{ "Blocked time by task",
		  { LIST_TOTAL("comm", "time,stays,time_max"), ONLY_WHERE("state=blocked") } },
		{ "Blocked time by caller",
		  { LIST_TOTAL("caller", "time,stays,time_max"), ONLY_WHERE("state=blocked") },
		  .needs = "caller" },
	},
};

static const struct metric states_metrics[] = {
	{ "states.preempted", "time", DIMENSION_LOAD, ONE_MS_PER_S, METRIC_SUM,
	  "the time for which a task was preempted", .where = { "state=preempted" },
	  .split = "waits" },
	{ "states.blocked", "time", DIMENSION_LOAD, ONE_MS_PER_S, METRIC_SUM,
	  "a task's time in uninterruptible sleep", .where = { "state=blocked" },
	  .phrase = "the uninterruptible sleep of {}", .split = "waits" },
	{ "states.running", "time", DIMENSION_LOAD, 10 * ONE_MS_PER_S, METRIC_GATED | METRIC_SUM,
	  "a task's CPU time at a normal priority", .where = { "state=running", "class=normal" },
	  .phrase = "the CPU time of {}", .split = "rt" },
	{ NULL },
};
/* clang-format on */

const struct analysis states_analysis = {
	.name = "states",
	.summary = "time that each task ran, waited for a CPU or slept",
	.examples = { { "--total --where state=preempted --by comm,by_comm",
			"who takes whose CPU" },
		      { "--total --by span,state", "what each marked span spent its time on" } },
	.keys = states_keys,
	.measures = states_measures,
	.default_keys = "pid,comm,state",
	.default_values = "time,stays,time_max",
	.wide_key = "state",
	.options = OPTION_SETS(&pair_options),
	.section = &states_section,
	.metrics =
		&(const struct metric_set){ .rank = 100, .by = "comm", .metrics = states_metrics },
	.stall = &(const struct stall_kind){ "time", "spent", "in the state {}", "state", waits,
					     .least_excess = 20 * NS_PER_MS, .is_by_thread = true,
					     .title = "A wait of {}" },
	.events = states_events,
	.add_events = span_events_add_pairs,
	.needs = { ANY_OF(&sched_switch) },
	/* These cut a stay into pieces, which changes the keys that the whole counts under. */
	.shaping_keys = BY_KEYS | KEY_BIT(SPAN),
	.state_size = sizeof(struct states),
	.start = states_start,
	.finish = states_finish,
	.release = states_release,
};
