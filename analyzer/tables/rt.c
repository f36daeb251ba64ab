/* Real-time runtime: who ran on each CPU, from one sched_switch to the next. */
#include "analyzer/state/pending_segments.h"
#include "analyzer/state/power.h"
#include "analyzer/state/priority.h"
#include "analyzer/tables/option_sets.h"

enum {
	FREQ_KHZ = SCHED_KEYS,
	KEYS
};
enum {
	RUNTIME,
	UNKNOWN,
	UNDATED
};

static const struct key rt_keys[] = {
	SCHED_KEY_DECLARATIONS,
	[FREQ_KHZ] = { "freq_khz", KEY_NUMBER, "the CPU's frequency meanwhile" },
	{ NULL },
};

static const struct measure rt_measures[] = {
	[RUNTIME] = { "runtime", MEASURE_STRETCH, "time on a CPU", "runs" },
	[UNKNOWN] = { "unknown", MEASURE_STRETCH, "a CPU's time that no switch explains",
		      .unexplained_keys = KEY_BIT(SCHED_CPU) },
	[UNDATED] = { "undated", MEASURE_STRETCH,
		      "runtime in which the priority changed at an unknown time",
		      .lacks_keys = KEY_BIT(FREQ_KHZ) },
	{ NULL },
};

/* A run, or as much of it as had one priority. */
struct piece {
	int64_t start;
	struct sched_task task;
	struct segments frequencies; /* up to the CPU's last change of frequency */
	key_value khz; /* at its end */
};

struct cpu {
	/* Only the next switch confirms a run and gives its name, so its earlier pieces wait here.
	 */
	VECTOR(struct piece) earlier;
	struct piece now;
	bool knows_task; /* a switch began the run */
	int64_t gap_start; /* before now.start if a gap led up to this run */
	int64_t khz_since;
};

struct rt {
	const struct context *context;
	VECTOR(struct cpu) cpus;
	size_t waiting_pieces;
	struct boosts boosts;
	bool by_frequency;
	struct power power;
};

static inline struct cpu *find_cpu(struct rt *rt, unsigned int number)
{
	int64_t first = rt->context->recording->found.first;

	while (rt->cpus.count <= number)
		*VECTOR_PUSH(&rt->cpus) =
			(struct cpu){ .now = { first, .khz = KEY_UNKNOWN }, .gap_start = first };
	return &rt->cpus.at[number];
}

/* The CPU of EVENT, with its frequency up to date. */
static inline struct cpu *find_cpu_at(struct rt *rt, const struct event *event)
{
	if (rt->by_frequency)
		power_advance(&rt->power, event->time);
	return find_cpu(rt, event->cpu);
}

static void close_frequency(struct rt *rt, struct cpu *cpu, int64_t time)
{
	segments_add(&cpu->now.frequencies, rt->context->feed, MAX(cpu->khz_since, cpu->now.start),
		     time, cpu->now.khz);
	cpu->khz_since = time;
}

static void on_frequency(void *owner, unsigned int number, int64_t time,
			 const struct power_state *state)
{
	struct cpu *cpu = find_cpu(owner, number);

	close_frequency(owner, cpu, time);
	cpu->now.khz = state->khz;
}

static inline void feed_piece(struct rt *rt, struct cpu *cpu, const struct piece *piece,
			      int64_t end, bool undated)
{
	struct feed *feed = rt->context->feed;
	key_value keys[KEYS];

	if (piece->task.prio >= FIRST_NORMAL_PRIO && !rt->context->settings->all_tasks)
		return;
	sched_keys(keys, cpu - rt->cpus.at, &piece->task);
	keys[FREQ_KHZ] = piece->khz;
	if (undated && piece->task.prio < FIRST_NORMAL_PRIO)
		feed_stretch(feed, UNDATED, keys, piece->start, end);
	if (rt->by_frequency) {
		feed_whole(feed, RUNTIME, keys, piece->start, end, end - piece->start);
		segments_feed(&piece->frequencies, feed, RUNTIME, keys, &keys[FREQ_KHZ],
			      end - piece->start);
	} else {
		feed_stretch(feed, RUNTIME, keys, piece->start, end);
	}
}

static void feed_unknown(struct rt *rt, struct cpu *cpu, int64_t start, int64_t end)
{
	key_value keys[KEYS] = { cpu - rt->cpus.at, [1 ... KEYS - 1] = KEY_UNKNOWN };

	if (start < end)
		feed_stretch(rt->context->feed, UNKNOWN, keys, start, end);
}

/* Ends the run at TIME, as that of the task in `now` if IS_KNOWN. The next one starts there. */
static void end_run(struct rt *rt, struct cpu *cpu, int64_t time, bool is_known, bool undated)
{
	int64_t start = cpu->earlier.count ? cpu->earlier.at[0].start : cpu->now.start;

	if (!is_known || cpu->gap_start < start)
		feed_unknown(rt, cpu, cpu->gap_start, is_known ? start : time);
	VECTOR_EACH(piece, &cpu->earlier) {
		bool is_last = piece + 1 == cpu->earlier.at + cpu->earlier.count;

		piece->task.comm = cpu->now.task.comm;
		if (is_known)
			feed_piece(rt, cpu, piece, is_last ? cpu->now.start : piece[1].start,
				   false);
		free(piece->frequencies.at);
	}
	if (is_known && rt->by_frequency)
		close_frequency(rt, cpu, time);
	if (is_known)
		feed_piece(rt, cpu, &cpu->now, time, undated);
	rt->waiting_pieces -= cpu->earlier.count;
	cpu->earlier.count = cpu->now.frequencies.count = 0;
	cpu->gap_start = cpu->now.start = time;
}

static void on_switch(void *state, const struct event *event)
{
	struct rt *rt = state;
	const struct task_switch *change = EVENT_FIELDS(task_switch, event);
	struct cpu *cpu = find_cpu_at(rt, event);
	struct sched_task *task = &cpu->now.task;
	int32_t pid = change->prev_pid, prio = change->prev_prio;
	bool is_known = !cpu->knows_task || task->pid == pid;
	bool undated = cpu->knows_task && task->prio != prio;

	/* It lies in a gap of another instance. */
	if (event->time < cpu->now.start)
		return;
	/* Where nothing dates a change, the higher priority counts: real-time work is never hidden.
	 */
	if (!cpu->knows_task || prio < task->prio)
		*task = (struct sched_task){ NULL, pid, prio,
					     boosts_check(&rt->boosts, pid, prio) };
	task->comm = change->prev_comm;
	end_run(rt, cpu, event->time, is_known, undated);
	*task = switched_in(&rt->boosts, event);
	cpu->knows_task = true;
}

static void on_setprio(void *state, const struct event *event)
{
	struct rt *rt = state;
	const struct priority_change *change = EVENT_FIELDS(priority_change, event);

	if (rt->by_frequency)
		power_advance(&rt->power, event->time);
	boosts_on_setprio(&rt->boosts, event);
	VECTOR_EACH(cpu, &rt->cpus) {
		struct sched_task *task = &cpu->now.task;

		if (!cpu->knows_task || task->pid != change->pid ||
		    feed_is_full(rt->context->feed, rt->waiting_pieces, "pieces of runs"))
			continue;
		if (rt->by_frequency)
			close_frequency(rt, cpu, event->time);
		*VECTOR_PUSH(&cpu->earlier) = cpu->now;
		rt->waiting_pieces++;
		cpu->now.start = event->time;
		cpu->now.frequencies = (struct segments){ 0 };
		task->prio = change->newprio;
		task->boosted = boosts_check(&rt->boosts, task->pid, task->prio);
	}
}

/* No switch ends this run. A CPU that goes offline does so in migration/N, and runs nothing more.
 */
static void cut_off(struct rt *rt, struct cpu *cpu, int64_t time)
{
	end_run(rt, cpu, time, cpu->knows_task && !is_stop_task(&cpu->now.task), false);
	cpu->knows_task = false;
}

static void on_gap(void *state, const struct event *event)
{
	struct rt *rt = state;
	struct cpu *cpu = find_cpu_at(rt, event);

	if (cpu->knows_task)
		cut_off(rt, cpu, event->time);
	cpu->now.start = MAX(cpu->now.start, event->gap.end);
	cpu->now.frequencies.count = 0;
}

static void rt_finish(void *state)
{
	struct rt *rt = state;
	const struct context *context = rt->context;
	const struct findings *found = &context->recording->found;

	if (rt->by_frequency)
		power_finish(&rt->power);
	if (rt->by_frequency && !frequency_is_known(context->settings, context->recording))
		notes_add(
			context->warnings,
			"freq_khz is empty: the recording has no cpu_frequency; --initial-freq can state it");
	for (size_t number = 0; number < found->cpus.count; number++) {
		if (cpu_was_recorded(found, number))
			cut_off(rt, find_cpu(rt, number), found->last);
	}
}

static void rt_start(void *state, const struct context *context)
{
	struct rt *rt = state;

	rt->context = context;
	rt->by_frequency = context->used_keys & KEY_BIT(FREQ_KHZ);
	rt->power = (struct power){ context, on_frequency, rt };
	boosts_init(&rt->boosts);
}

static void rt_release(void *state)
{
	struct rt *rt = state;

	VECTOR_EACH(cpu, &rt->cpus) {
		VECTOR_EACH(piece, &cpu->earlier)
			free(piece->frequencies.at);
		free(cpu->earlier.at);
		free(cpu->now.frequencies.at);
	}
	free(rt->cpus.at);
	boosts_deinit(&rt->boosts);
	power_deinit(&rt->power);
}

static const struct subscription rt_events[] = {
	{ TRACKER(frequency_events, rt, power), .for_keys = KEY_BIT(FREQ_KHZ) },
	{ &sched_switch, on_switch },
	{ &sched_pi_setprio, on_setprio },
	{ GAPS, on_gap },
	{ NULL },
};

/* clang-format off */
static const struct section_layout rt_section = {
	.title = "Real-time runtime",
	.rank = 20,
	.charts = {
		{ "Real-time runtime by task", CHART_STACK, QUANTITY_NS, "runtime", { "comm" }, "tasks",
		  .unknown = "unknown" },
	},
	.lists = {
		{ "Longest real-time runs", { LIST_WORST("cpu,class,prio,pid,comm", "runtime") },
		  { "Longest real-time run", "{comm} ({pid}) on CPU {cpu}", "duration" } },
		{ "Real-time runtime by task", { LIST_TOTAL("comm", "runtime,runtime_pct,runs,runtime_max") },
		  { "Most real-time runtime", "{comm}, {runtime_pct} of one CPU", "runtime" } },
	},
};
/* clang-format on */

/*
 * A gap hides the switches of one CPU only, so each CPU has a known time of its own. Nothing is
 * made up for other unknown time: while a CPU is offline, its tasks run on the others.
 */
static void read_runtimes(struct metric_rows *rows)
{
	enum {
		CPU_CELL,
		COMM_CELL,
		RUNTIME_CELL,
		UNKNOWN_CELL
	};
	SCOPED(free) VECTOR(int64_t) unknown = { 0 };

	for (size_t row = 0; row < rows->count; row++) {
		const struct cell *cells = metric_row(rows, row);

		*VECTOR_REACH(&unknown, cells[CPU_CELL].number) += cells[UNKNOWN_CELL].number;
	}
	for (size_t row = 0; row < rows->count; row++) {
		const struct cell *cells = metric_row(rows, row);
		int64_t unexplained = *VECTOR_REACH(&unknown, cells[CPU_CELL].number);
		int64_t known = rows->length - MIN(unexplained, rows->lost);

		metric_narrow(rows, rows->length - unexplained);
		if (cells[RUNTIME_CELL].number && known > 0)
			metric_put(rows, metric_scale(cells[RUNTIME_CELL].number, NS_PER_S, known),
				   "%s", cells[COMM_CELL].text ?: "unknown");
	}
}

static const struct metric rt_metrics[] = {
	{ "rt.runtime", "runtime,unknown", DIMENSION_LOAD, ONE_MS_PER_S,
	  METRIC_GATED | METRIC_SUM | METRIC_VITAL | METRIC_OF_TASKS,
	  "a task's CPU time at a real-time priority", .by = "cpu,comm", .read = read_runtimes },
	{ "rt.runtime_peak", "runtime", DIMENSION_TIME, NS_PER_MS, METRIC_SUM | METRIC_PEAK,
	  "that time in its worst bucket" },
	{ NULL },
};

const struct analysis rt_analysis = {
	.name = "rt",
	.summary = "runtime of real-time tasks on each CPU",
	.examples = { { "--total --by comm --values runtime,runtime_pct", "the top list" },
		      { "--total --by comm,freq_khz",
			"at which frequencies the real-time work ran" } },
	.keys = rt_keys,
	.measures = rt_measures,
	.default_keys = "cpu,class,prio,pid,comm",
	.default_values = "runtime,runs,runtime_max,unknown",
	.wide_key = "comm",
	.options = OPTION_SETS(&all_tasks_options, &frequency_options),
	.section = &rt_section,
	.metrics = &(const struct metric_set){ .rank = 10, .by = "comm", .metrics = rt_metrics },
	.events = rt_events,
	.needs = { ANY_OF(&sched_switch) },

	.shaping_keys = KEY_BIT(FREQ_KHZ),
	.state_size = sizeof(struct rt),
	.start = rt_start,
	.finish = rt_finish,
	.release = rt_release,
};
