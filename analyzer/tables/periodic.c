/* Threads that a timer releases: how late they start, how long they take, and missed deadlines. */
#include "analyzer/cycles/cycles.h"
#include "analyzer/machine/cgroups.h"
#include "analyzer/tables/option_sets.h"

enum {
	PID,
	COMM,
	CPU,
	PRIO,
	PERIOD_NS,
	DEADLINE_NS,
	TGID,
	CGROUP,
	KEYS
};
enum {
	LATENESS,
	RESPONSE,
	MISSES
};

/* A thread's period is taken from this many cycles at first, and checked at its end. */
#define EARLY_CYCLES 64
/* After this many cycles a thread counts as a loop, so a last cycle that never ends is reported. */
#define LOOP_CYCLES 3
/* This many loops whose last cycle is late are named in warnings. */
#define OVERDUE_CYCLES_NAMED 5

static const struct key periodic_keys[] = {
	[PID] = { "pid", KEY_NUMBER, "the thread that the timer released" },
	[COMM] = { "comm", KEY_TEXT, "its name" },
	[CPU] = { "cpu", KEY_NUMBER, "the CPU on which the cycle began" },
	[PRIO] = { "prio", KEY_NUMBER, "its real-time priority, as chrt shows it" },
	[PERIOD_NS] = { "period_ns", KEY_NUMBER, "the most common distance between its releases" },
	[DEADLINE_NS] = { "deadline_ns", KEY_NUMBER, "its --deadline, or else that period",
			  .is_costly = true },
	TGID_KEY(TGID),
	CGROUP_KEY(CGROUP),
	{ NULL },
};

static const struct measure periodic_measures[] = {
	[LATENESS] = { "lateness", MEASURE_STRETCH, "time from the release until the thread runs",
		       "cycles" },
	[RESPONSE] = { "response", MEASURE_STRETCH,
		       "time from the release until it waits for the next one", "responses" },
	[MISSES] = { "misses", MEASURE_POINT,
		     "responses longer than the period, or than --deadline",
		     .is_empty_unless_fed = true, .counts_stretches = true },
	{ NULL },
};

struct deadlines {
	VECTOR(struct deadline {
		char *pattern; /* NULL for all threads */
		int64_t length;
	})
	list;
};

static struct error *add_deadline(void *target, const char *value)
{
	const char *equals = strrchr(value, '=');
	int64_t length;

	TRY(duration_parse(equals ? equals + 1 : value, &length));
	if (!length || equals == value)
		return error_new("'%s' is not [NAME=]DURATION, such as servo=2ms", value);
	*VECTOR_PUSH(&((struct deadlines *)target)->list) =
		(struct deadline){ equals ? xstrndup(value, equals - value) : NULL, length };
	return NULL;
}

static void describe_deadlines(const void *target, struct text *text)
{
	VECTOR_EACH(deadline, &((const struct deadlines *)target)->list)
		text_printf(text, "%s%s%s%lldns", text->count ? " " : "", deadline->pattern ?: "",
			    deadline->pattern ? "=" : "", (long long)deadline->length);
}

static void release_deadlines(void *target)
{
	struct deadlines *deadlines = target;

	VECTOR_EACH(deadline, &deadlines->list)
		free(deadline->pattern);
	free(deadlines->list.at);
}

static const struct option_set deadline_options = {
	(const struct flag[]){
		{ "deadline", 0, "[NAME=]DURATION",
		  "a longer response is a miss, in place of the period; NAME takes * and ?; may be repeated",
		  add_deadline, .describe = describe_deadlines },
		{ NULL },
	},
	sizeof(struct deadlines),
	release_deadlines,
	.for_all_tables = true,
};

struct periodic_thread {
	struct loop loop;
	bool has_period;
	int64_t period; /* 0 if it has none */
	VECTOR(struct cycle) early; /* these wait for the period */
	uint64_t responses;
	bool was_shown;
};

/* A loop's last cycle, which was not seen to end and may have missed its deadline. */
struct overdue_cycle {
	struct sched_task who;
	int64_t release, least, deadline;
};

struct periodic {
	const struct context *context;
	const struct deadlines *deadlines;
	bool needs_period;
	struct cycles cycles;
	struct map used_deadlines; /* by their place in the list */
	VECTOR(struct overdue_cycle) overdue_cycles;
};

/* A deadline with a name comes before one for all, and a later one before an earlier one. */
static int64_t deadline_of(struct periodic *periodic, const struct periodic_thread *thread,
			   const char *comm)
{
	const struct deadline *chosen = NULL;

	VECTOR_EACH(deadline, &periodic->deadlines->list) {
		if (deadline->pattern ? comm && text_matches(deadline->pattern, comm)
				      : !chosen || !chosen->pattern) {
			chosen = deadline;
			map_insert(&periodic->used_deadlines,
				   MAP_KEY(chosen - periodic->deadlines->list.at));
		}
	}
	return chosen ? chosen->length : thread->period;
}

static void feed_part_of_cycle(struct feed *feed, unsigned int measure, const key_value *keys,
			       enum cycle_part part, int64_t release, int64_t end)
{
	if (part == PART_WHOLE)
		feed_stretch(feed, measure, keys, release, end);
	else if (part == PART_CUT)
		feed_unfinished(feed, measure, keys, release, end);
	else if (part != PART_UNSEEN)
		feed_unended(feed, measure, keys, release, end);
}

/*
 * A response that is unfinished, or that ends after the window, may already be past its deadline.
 */
static void feed_possible_miss(struct periodic *periodic, const key_value *keys,
			       const struct cycle *cycle, int64_t deadline)
{
	const struct context *context = periodic->context;
	int64_t end = MIN(cycle->end, context->window_end);

	if (!deadline || end <= cycle->release || end < context->window_start)
		return;

	int64_t least = feed_least_length(context->feed, cycle->release, end);

	if (least <= deadline)
		return;
	feed_unfinished(context->feed, MISSES, keys, cycle->release, end);
	if (cycle->response == PART_LAST)
		*VECTOR_PUSH(&periodic->overdue_cycles) =
			(struct overdue_cycle){ cycle->who, cycle->release, least, deadline };
}

static void feed_cycle(struct periodic *periodic, struct periodic_thread *thread,
		       const struct cycle *cycle)
{
	struct feed *feed = periodic->context->feed;
	key_value sched[SCHED_KEYS];

	sched_keys(sched, ALL_KEYS, cycle->cpu, &cycle->who);

	key_value keys[KEYS] = {
		[PID] = sched[SCHED_PID],
		[COMM] = sched[SCHED_COMM],
		[CPU] = cycle->cpu == CPU_UNKNOWN ? KEY_UNKNOWN : sched[SCHED_CPU],
		[PRIO] = sched[SCHED_PRIO],
		[TGID] = task_tgid(periodic->context, TGID, cycle->who.pid),
		[CGROUP] = task_cgroup(periodic->context, CGROUP, cycle->who.pid, cycle->release,
				       NULL),
		[PERIOD_NS] = (key_value)thread->period ?: KEY_UNKNOWN,
	};
	int64_t deadline = deadline_of(periodic, thread, cycle->who.comm);
	bool is_late = deadline && cycle->end - cycle->release > deadline;
	bool counts =
		cycle->response == PART_WHOLE || (cycle->response == PART_LAST_AWAKE && is_late);

	keys[DEADLINE_NS] = (key_value)deadline ?: KEY_UNKNOWN;
	feed_part_of_cycle(feed, LATENESS, keys, cycle->lateness, cycle->release, cycle->start);
	if (cycle->response == PART_UNSEEN ||
	    (cycle->response >= PART_LAST && (!deadline || thread->responses < LOOP_CYCLES)))
		return;
	thread->responses += cycle->response == PART_WHOLE || cycle->response == PART_CUT;
	if (counts && cycle->response != PART_WHOLE)
		feed_cut(feed, RESPONSE, keys, cycle->release, cycle->end, RAISES_MAX);
	else
		feed_part_of_cycle(feed, RESPONSE, keys, cycle->response, cycle->release,
				   cycle->end);
	if (counts && deadline)
		feed_point(feed, MISSES, keys, cycle->end, is_late);
	if (!counts || cycle->end > periodic->context->window_end)
		feed_possible_miss(periodic, keys, cycle, deadline);
}

#define THREAD_KEY(thread) MAP_KEY((thread)->loop.pid, (thread)->loop.first_release)

static void settle_period(struct periodic *periodic, struct periodic_thread *thread)
{
	const int64_t *known = map_find(periodic->context->late_facts, THREAD_KEY(thread));

	thread->period = known ? *known : period_of(&thread->loop.distances);
	thread->has_period = true;
	VECTOR_EACH(cycle, &thread->early)
		feed_cycle(periodic, thread, cycle);
	free(TAKE(thread->early.at));
	thread->early.count = thread->early.capacity = 0;
}

static void on_cycle(void *owner, struct loop *loop, const struct cycle *cycle)
{
	struct periodic *periodic = owner;
	struct periodic_thread *thread = (struct periodic_thread *)loop;

	thread->was_shown = true;
	/* The last cycle is judged against the period, even if no column shows it. */
	if (!periodic->needs_period && cycle->response >= PART_LAST)
		thread->period = period_of(&loop->distances);
	if (thread->has_period || !periodic->needs_period) {
		feed_cycle(periodic, thread, cycle);
		return;
	}
	*VECTOR_PUSH(&thread->early) = *cycle;
	if (thread->early.count == EARLY_CYCLES)
		settle_period(periodic, thread);
}

/* If the period turns out to be another than its early cycles showed, the pass is made again. */
static void on_loop_end(void *owner, struct loop *loop)
{
	struct periodic *periodic = owner;
	struct periodic_thread *thread = (struct periodic_thread *)loop;
	int64_t period = period_of(&loop->distances);

	if (!thread->has_period)
		settle_period(periodic, thread);
	if (periodic->needs_period && thread->was_shown && thread->period != period)
		*(int64_t *)map_insert(periodic->context->late_facts, THREAD_KEY(thread)) = period;
}

static void periodic_start(void *state, const struct context *context)
{
	struct periodic *periodic = state;

	periodic->context = context;
	periodic->deadlines = settings_options(context->settings, &deadline_options);
	periodic->needs_period = context->used_keys & (KEY_BIT(PERIOD_NS) | KEY_BIT(DEADLINE_NS)) ||
				 feed_takes(context->feed, MISSES);
	cycles_init(&periodic->cycles, context);
	periodic->cycles.loop_size = sizeof(struct periodic_thread);
	periodic->cycles.on_cycle = on_cycle;
	periodic->cycles.on_loop_end = on_loop_end;
	periodic->cycles.owner = periodic;
	map_init(&periodic->used_deadlines, 1, 0);
}

static int latest_first(const void *left, const void *right)
{
	const struct overdue_cycle *a = left, *b = right;

	return ORDER(b->least, a->least) ?: ORDER(a->release, b->release) ?: ORDER(a->who.pid, b->who.pid);
}

static void warn_of_overdue_cycles(struct periodic *periodic)
{
	struct notes *warnings = periodic->context->warnings;
	size_t named = MIN(periodic->overdue_cycles.count, OVERDUE_CYCLES_NAMED);

	VECTOR_SORT(&periodic->overdue_cycles, latest_first);
	for (size_t i = 0; i < named; i++) {
		const struct overdue_cycle *late = &periodic->overdue_cycles.at[i];

		notes_add(
			warnings,
			"the last cycle of %s (%d), released at %s s, was not seen to end in %s, "
			"with a deadline of %s; it counts as no miss, as the loop may just have ended",
			late->who.comm ?: "thread", (int)late->who.pid,
			seconds_text(late->release).at, duration_text(late->least).at,
			duration_text(late->deadline).at);
	}
	if (named < periodic->overdue_cycles.count)
		notes_add(warnings, "the same goes for the last cycle of %zu more loop%s",
			  periodic->overdue_cycles.count - named,
			  plural(periodic->overdue_cycles.count - named));
}

static void periodic_finish(void *state)
{
	struct periodic *periodic = state;

	cycles_warn(&periodic->cycles);
	warn_of_overdue_cycles(periodic);
	VECTOR_EACH(deadline, &periodic->deadlines->list) {
		if (deadline->pattern &&
		    !map_find(&periodic->used_deadlines,
			      MAP_KEY(deadline - periodic->deadlines->list.at)))
			notes_add(periodic->context->warnings,
				  "--deadline: no periodic thread is called %s", deadline->pattern);
	}
}

static void periodic_release(void *state)
{
	struct periodic *periodic = state;

	MAP_EACH(struct periodic_thread *, thread, &periodic->cycles.loops)
		free((*thread)->early.at);
	cycles_deinit(&periodic->cycles);
	map_deinit(&periodic->used_deadlines);
	free(periodic->overdue_cycles.at);
}

static const struct subscription periodic_events[] = {
	{ TRACKER(cycle_events, periodic, cycles) },
	{ NULL },
};

/* clang-format off */
static const struct section_layout periodic_section = {
	.title = "Periodic real-time threads",
	.rank = 35,
	.charts = {
		{ "Longest response by task", CHART_PEAKS, QUANTITY_NS, "response_max", { "comm" },
		  "tasks", .in_stall = IN_STALL_LENGTH },
		{ "Missed deadlines by task", CHART_STACK, QUANTITY_COUNT, "misses", { "comm" }, "tasks",
		  .in_stall = IN_STALL_MISS, .is_optional = true },
		{ "Longest timer lateness by task", CHART_PEAKS, QUANTITY_NS, "lateness_max",
		  { "comm" }, "tasks", .is_detail = true },
	},
	.lists = {
		{ "Longest responses", { LIST_WORST("pid,comm,cpu,prio", "response") },
		  { "Longest response", "{comm} ({pid})", "duration" }, .stall_rank = 10 },
		{ "Longest timer latenesses", { LIST_WORST("pid,comm,cpu,prio", "lateness") },
		  { "Longest timer lateness", "{comm} ({pid}) on CPU {cpu}", "duration" }, .chart = 2 },
		{ "Cycles by task",
		  { LIST_TOTAL("comm,deadline_ns", "response_max,lateness_max,lateness_mean,cycles,misses") } },
	},
};

static const struct metric periodic_metrics[] = {
	{ "periodic.lateness_p99", "lateness_p99", DIMENSION_TIME, 10 * NS_PER_US, METRIC_GATED,
	  "how late a periodic real-time thread starts: 99th percentile", .stretch = "late start" },
	{ "periodic.lateness_max", "lateness_max", DIMENSION_TIME, 10 * NS_PER_US, 0,
	  "a periodic thread's latest start", .stretch = "late start" },
	{ "periodic.response_p99", "response_p99", DIMENSION_TIME, 10 * NS_PER_US, METRIC_GATED,
	  "a periodic thread's response time: 99th percentile", .stretch = "cycle" },
	{ "periodic.misses", "misses", DIMENSION_RATE, 0, METRIC_GATED,
	  "how often a periodic thread misses its deadline", .stretch = "cycle" },
	{ NULL },
};
/* clang-format on */

const struct analysis periodic_analysis = {
	.name = "periodic",
	.summary = "timer lateness and missed deadlines of periodic threads",
	.examples = { { "--total --format table", "each real-time loop's lateness and misses" },
		      { "--worst 5 --values response --format table",
			"the five longest responses; 'ftally explain --of periodic' says why" } },
	.keys = periodic_keys,
	.measures = periodic_measures,
	.default_keys = "pid,comm",
	.default_values = "cycles,lateness_mean,lateness_max,response_max,misses",
	.wide_key = "comm",
	.options = OPTION_SETS(&all_tasks_options, &deadline_options),
	.section = &periodic_section,
	.metrics =
		&(const struct metric_set){ .rank = 80, .by = "comm", .metrics = periodic_metrics },
	.stall = &(const struct stall_kind){ "response", "took", "to respond",
					     .least_excess = NS_PER_MS, .is_by_thread = true,
					     .deadline = "deadline_ns", .title = "A response of {}",
					     .rank = 10 },
	.events = periodic_events,
	.needs = { ANY_OF(&hrtimer_start), ANY_OF(&hrtimer_expire_entry), ANY_OF(&sched_switch) },
	.state_size = sizeof(struct periodic),
	.start = periodic_start,
	.finish = periodic_finish,
	.release = periodic_release,
};
