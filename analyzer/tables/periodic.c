/* Threads that a timer releases: how late they start, how long they take, and missed deadlines. */
#include "analyzer/state/dropped_counts.h"
#include "analyzer/state/period.h"
#include "analyzer/state/task_states.h"
#include "analyzer/state/timers.h"
#include "analyzer/tables/option_sets.h"

enum {
	PID,
	COMM,
	CPU,
	PRIO,
	PERIOD_NS,
	KEYS
};
enum {
	LATENESS,
	RESPONSE,
	MISSES
};

/* A thread's period is taken from this many cycles at first, and checked at its end. */
#define EARLY_CYCLES 64
#define NOT_YET (-1)

static const struct key periodic_keys[] = {
	[PID] = { "pid", KEY_NUMBER, "the thread that the timer released" },
	[COMM] = { "comm", KEY_TEXT, "its name" },
	[CPU] = { "cpu", KEY_NUMBER, "the CPU on which the cycle began" },
	[PRIO] = { "prio", KEY_NUMBER, "its real-time priority, as chrt shows it" },
	[PERIOD_NS] = { "period_ns", KEY_NUMBER, "the most common distance between its releases" },
	{ NULL },
};

static const struct measure periodic_measures[] = {
	[LATENESS] = { "lateness", MEASURE_STRETCH, "time from the release until the thread runs",
		       "cycles" },
	[RESPONSE] = { "response", MEASURE_STRETCH,
		       "time from the release until it waits for the next one", "responses" },
	[MISSES] = { "misses", MEASURE_POINT,
		     "responses longer than the period, or than --deadline",
		     .is_empty_unless_fed = true },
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

struct cycle {
	int64_t release, start, end; /* the last two may be NOT_YET */
	struct sched_task who;
	uint16_t cpu;
};

struct thread {
	int32_t pid;
	bool has_cycle, has_period;
	struct cycle cycle; /* the latest */
	int64_t noticed; /* when the timer of that cycle expired */
	int64_t waking_time; /* of the timer's waking, if the thread was on its CPU then */
	int64_t asked; /* that release on the timer's own clock, which is free of jitter */
	int64_t first_release; /* tells it from other threads of its pid */
	struct period_counts distances;
	int64_t period; /* 0 if it has none */
	VECTOR(struct cycle) early; /* these wait for the period */
	bool was_shown;
};

struct periodic {
	const struct context *context;
	const struct deadlines *deadlines;
	bool needs_period;
	struct task_states tasks;
	struct timers timers;
	struct thread_exits exits;
	struct map threads; /* by pid, to a struct thread * */
	struct map used_deadlines; /* by their place in the list */
	uint64_t across_gap, across_suspend, startless, unstarted, shown, hidden;
};

/* A deadline with a name comes before one for all, and a later one before an earlier one. */
static int64_t deadline_of(struct periodic *periodic, const struct thread *thread, const char *comm)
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

static void feed_cycle(struct periodic *periodic, const struct thread *thread,
		       const struct cycle *cycle)
{
	struct feed *feed = periodic->context->feed;
	key_value sched[SCHED_KEYS];

	sched_keys(sched, cycle->cpu, &cycle->who);

	key_value keys[KEYS] = {
		[PID] = sched[SCHED_PID],
		[COMM] = sched[SCHED_COMM],
		[CPU] = sched[SCHED_CPU],
		[PRIO] = sched[SCHED_PRIO],
		[PERIOD_NS] = (key_value)thread->period ?: KEY_UNKNOWN,
	};
	int64_t deadline = deadline_of(periodic, thread, cycle->who.comm);

	feed_stretch(feed, LATENESS, keys, cycle->release, cycle->start);
	if (cycle->end == NOT_YET)
		return;
	feed_stretch(feed, RESPONSE, keys, cycle->release, cycle->end);
	if (deadline)
		feed_point(feed, MISSES, keys, cycle->end, cycle->end - cycle->release > deadline);
}

#define THREAD_KEY(thread) MAP_KEY((thread)->pid, (thread)->first_release)

static void settle_period(struct periodic *periodic, struct thread *thread)
{
	const int64_t *known = map_find(&periodic->context->hindsight->facts, THREAD_KEY(thread));

	thread->period = known ? *known : period_of(&thread->distances);
	thread->has_period = true;
	VECTOR_EACH(cycle, &thread->early)
		feed_cycle(periodic, thread, cycle);
	free(TAKE(thread->early.at));
	thread->early.count = thread->early.capacity = 0;
}

/* Whether a gap or a suspend lies between START and END, which is counted. */
static bool is_broken(struct periodic *periodic, int64_t start, int64_t end)
{
	bool has_gap = task_states_has_gap(&periodic->tasks, start, end) ||
		       gaps_overlap(&periodic->timers.gaps, start, end);
	bool has_suspend = task_states_has_suspend(&periodic->tasks, start, end);

	periodic->across_gap += has_gap;
	periodic->across_suspend += has_suspend && !has_gap;
	return has_gap || has_suspend;
}

/* END is when the thread began to wait for its next release, or NOT_YET. */
static void end_cycle(struct periodic *periodic, struct thread *thread, int64_t end, int64_t now)
{
	struct cycle cycle = thread->cycle;

	if (!thread->has_cycle)
		return;
	thread->has_cycle = false;
	if (cycle.who.prio >= FIRST_NORMAL_PRIO && !periodic->context->settings->all_tasks) {
		periodic->hidden++;
		return;
	}
	if (cycle.start == NOT_YET) {
		periodic->unstarted += !is_broken(periodic, cycle.release, now);
		return;
	}

	cycle.end = end >= cycle.start && !is_broken(periodic, cycle.start, end) ? end : NOT_YET;
	periodic->shown++;
	thread->was_shown = true;
	if (thread->has_period || !periodic->needs_period) {
		feed_cycle(periodic, thread, &cycle);
		return;
	}
	*VECTOR_PUSH(&thread->early) = cycle;
	if (thread->early.count == EARLY_CYCLES)
		settle_period(periodic, thread);
}

static void start_cycle(struct periodic *periodic, struct thread *thread, const struct task *task,
			unsigned int cpu, int64_t time)
{
	struct cycle *cycle = &thread->cycle;

	cycle->who = task->who;
	cycle->cpu = cpu;
	cycle->start = time;
	if (cycle->release < periodic->context->first_record) {
		periodic->startless++;
		thread->has_cycle = false;
	} else if (is_broken(periodic, cycle->release, time)) {
		thread->has_cycle = false;
	}
}

static struct thread *find_thread(const struct periodic *periodic, int32_t pid)
{
	struct thread *const *thread = map_find(&periodic->threads, MAP_KEY(pid));

	return thread ? *thread : NULL;
}

/* When the thread began to wait for RELEASE. */
static int64_t wait_start(const struct timer_release *release, const struct task *task, int64_t now)
{
	if (release->is_sleep)
		return release->armed;
	if (release->is_taken_up || (task && task->state == TASK_RUNNING))
		return now;
	return task && task->state > TASK_RUNNING ? task->since : NOT_YET;
}

static void on_release(void *owner, const struct timer_release *release, int64_t now)
{
	struct periodic *periodic = owner;
	const struct task *task = task_states_find(&periodic->tasks, release->pid);
	struct thread *thread = find_thread(periodic, release->pid);

	if (!thread) {
		thread = *(struct thread **)map_insert(&periodic->threads, MAP_KEY(release->pid)) =
			NEW(struct thread);
		thread->pid = release->pid;
		thread->first_release = release->due;
	} else if (!gaps_overlap(&periodic->timers.gaps, thread->noticed, now)) {
		period_count(&thread->distances, release->asked - thread->asked);
	}
	end_cycle(periodic, thread, wait_start(release, task, now), now);
	thread->has_cycle = true;
	thread->cycle = (struct cycle){ MIN(release->due, now), NOT_YET, NOT_YET,
					task ? task->who
					     : (struct sched_task){ .prio = FIRST_NORMAL_PRIO } };
	thread->noticed = now;
	thread->asked = release->asked;
	thread->waking_time = NOT_YET;
	/* The release had passed when it set its timer, and it never left its CPU. */
	if (task && task->state == TASK_RUNNING)
		start_cycle(periodic, thread, task, task->cpu, now);
}

static void on_waking(void *owner, const struct task *task, const struct event *event)
{
	struct periodic *periodic = owner;
	const struct expiry *expiry = timers_on_waking(&periodic->timers, task->who.pid, event);
	struct thread *thread = expiry ? find_thread(periodic, task->who.pid) : NULL;

	if (!thread || !thread->has_cycle || expiry->release.pid != thread->pid)
		return;
	thread->cycle.who = task->who;
	thread->cycle.start = NOT_YET;
	if (task->state == TASK_RUNNING || event->pid == thread->pid) {
		thread->waking_time = event->time;
		start_cycle(periodic, thread, task,
			    event->pid == thread->pid ? event->cpu : task->cpu, event->time);
	}
}

static void on_switch_in(void *owner, const struct task *task, bool was_raced)
{
	struct periodic *periodic = owner;
	struct thread *thread = find_thread(periodic, task->who.pid);

	if (thread && thread->has_cycle &&
	    (thread->cycle.start == NOT_YET ||
	     (was_raced && thread->waking_time == task->waking_time)))
		start_cycle(periodic, thread, task, task->cpu, task->since);
}

/* A thread that is at work again with no switch-in to show for it: that switch is missing. */
static void on_timer_start(void *state, const struct event *event)
{
	struct periodic *periodic = state;
	struct thread *thread = find_thread(periodic, event->pid);

	if (thread && thread->has_cycle && thread->cycle.start == NOT_YET)
		end_cycle(periodic, thread, NOT_YET, event->time);
}

/* If the period turns out to be another than its early cycles showed, the pass is made again. */
static void end_thread(struct periodic *periodic, struct thread *thread, int64_t end, int64_t now)
{
	struct hindsight *hindsight = periodic->context->hindsight;
	int64_t period = period_of(&thread->distances);

	end_cycle(periodic, thread, end, now);
	if (!thread->has_period)
		settle_period(periodic, thread);
	if (periodic->needs_period && thread->was_shown && thread->period != period) {
		*(int64_t *)map_insert(&hindsight->facts, THREAD_KEY(thread)) = period;
		hindsight->wants_another_pass = true;
	}
}

static void on_thread_exit(void *owner, int32_t pid, int64_t time, enum exit_sign sign UNUSED)
{
	struct periodic *periodic = owner;
	struct thread **thread = map_find(&periodic->threads, MAP_KEY(pid));

	timers_forget(&periodic->timers, pid);
	if (!thread)
		return;
	end_thread(periodic, *thread, NOT_YET, time);
	free(*thread);
	map_remove(&periodic->threads, thread);
}

static void periodic_start(void *state, const struct context *context)
{
	static const struct task_watcher watcher = { .on_waking = on_waking,
						     .on_switch_in = on_switch_in };
	struct periodic *periodic = state;

	periodic->context = context;
	periodic->deadlines = settings_options(context->settings, &deadline_options);
	periodic->needs_period =
		context->used_keys & KEY_BIT(PERIOD_NS) || feed_takes(context->feed, MISSES);
	task_states_init(&periodic->tasks, context, &watcher, periodic);
	timers_init(&periodic->timers, context->recording, &periodic->tasks.interrupts);
	periodic->timers.on_release = on_release;
	periodic->timers.owner = periodic;
	thread_exits_init(&periodic->exits);
	periodic->exits.on_exit = on_thread_exit;
	periodic->exits.owner = periodic;
	map_init(&periodic->threads, 1, sizeof(struct thread *));
	map_init(&periodic->used_deadlines, 1, 0);
}

static void periodic_finish(void *state)
{
	struct periodic *periodic = state;
	const struct context *context = periodic->context;
	int64_t last = context->recording->found.last;

	MAP_EACH(struct thread *, thread, &periodic->threads)
		end_thread(periodic, *thread,
			   timers_sleep_armed(&periodic->timers, (*thread)->pid, last), last);
	warn_of_dropped(context,
			(const struct dropped_count[]){
				{ periodic->across_gap, "cycle", "across a gap" },
				{ periodic->across_suspend, "cycle", "across a suspend" },
				{ periodic->startless, "cycle", "released before tracing began" },
				{ periodic->unstarted, "cycle", "with no switch-in" },
				{ 0 } });
	if (!periodic->shown && periodic->hidden)
		notes_add(context->warnings,
			  "no real-time thread waits for a timer; --all shows the others");
	VECTOR_EACH(deadline, &periodic->deadlines->list) {
		if (deadline->pattern &&
		    !map_find(&periodic->used_deadlines,
			      MAP_KEY(deadline - periodic->deadlines->list.at)))
			notes_add(context->warnings, "--deadline: no periodic thread is called %s",
				  deadline->pattern);
	}
}

static void periodic_release(void *state)
{
	struct periodic *periodic = state;

	MAP_EACH(struct thread *, thread, &periodic->threads) {
		free((*thread)->early.at);
		free(*thread);
	}
	map_deinit(&periodic->threads);
	map_deinit(&periodic->used_deadlines);
	thread_exits_deinit(&periodic->exits);
	timers_deinit(&periodic->timers);
	task_states_deinit(&periodic->tasks);
}

static const struct subscription periodic_events[] = {
	{ TRACKER(task_state_events, periodic, tasks) },
	{ &hrtimer_start, on_timer_start },
	{ TRACKER(timer_events, periodic, timers) },
	{ NOTE_THREAD_EXITS(periodic, exits) },
	{ NULL },
};

/* clang-format off */
static const struct section_layout periodic_section = {
	.title = "Periodic real-time threads",
	.rank = 35,
	.charts = {
		{ "Longest response by task", CHART_PEAKS, QUANTITY_NS, "response_max", { "comm" },
		  "tasks" },
		{ "Missed deadlines by task", CHART_STACK, QUANTITY_COUNT, "misses", { "comm" }, "tasks",
		  .is_optional = true },
		{ "Longest timer lateness by task", CHART_PEAKS, QUANTITY_NS, "lateness_max",
		  { "comm" }, "tasks", .is_detail = true },
	},
	.lists = {
		{ "Longest responses", { LIST_WORST("pid,comm,cpu,prio", "response") },
		  { "Longest response", "{comm} ({pid}) on CPU {cpu}", "duration" }, .stall_rank = 10 },
		{ "Longest timer latenesses", { LIST_WORST("pid,comm,cpu,prio", "lateness") },
		  { "Longest timer lateness", "{comm} ({pid}) on CPU {cpu}", "duration" }, .chart = 2 },
		{ "Cycles by task",
		  { LIST_TOTAL("comm", "response_max,lateness_max,lateness_mean,cycles,misses") },
		  { "Most missed deadlines", "{comm}, in {cycles} cycles", "misses", QUANTITY_COUNT } },
	},
};

static const struct metric periodic_metrics[] = {
	{ "periodic.lateness_p99", "lateness_p99", DIMENSION_TIME, 10 * NS_PER_US, METRIC_GATED,
	  "how late a periodic real-time thread starts: 99th percentile" },
	{ "periodic.lateness_max", "lateness_max", DIMENSION_TIME, 10 * NS_PER_US, 0,
	  "its latest start" },
	{ "periodic.response_p99", "response_p99", DIMENSION_TIME, 10 * NS_PER_US, METRIC_GATED,
	  "the 99th percentile of its responses" },
	{ "periodic.misses", "misses", DIMENSION_RATE, 0, METRIC_GATED,
	  "how often it misses its deadline" },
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
	.stall = &(const struct stall_kind){ "response", "took", "to respond" },
	.events = periodic_events,
	.needs = { ANY_OF(&hrtimer_start), ANY_OF(&hrtimer_expire_entry), ANY_OF(&sched_switch) },
	.state_size = sizeof(struct periodic),
	.start = periodic_start,
	.finish = periodic_finish,
	.release = periodic_release,
};
