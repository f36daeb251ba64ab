/* Real-time runtime: who ran on each CPU, from one sched_switch to the next. */
#include "analyzer/machine/machine.h"
#include "analyzer/tables/energy.h"
#include "analyzer/tables/option_sets.h"

enum {
	FREQ_KHZ = SCHED_KEYS,
	TGID,
	CGROUP,
	KEYS
};
enum {
	RUNTIME,
	UNKNOWN,
	UNDATED,
	ENERGY,
	UNCHARGED
};

static const struct key rt_keys[] = {
	SCHED_KEY_DECLARATIONS,
	[FREQ_KHZ] = { "freq_khz", KEY_NUMBER, "the CPU's frequency meanwhile" },
	TGID_KEY(TGID),
	CGROUP_KEY(CGROUP),
	{ NULL },
};

static const struct measure rt_measures[] = {
	[RUNTIME] = { "runtime", MEASURE_STRETCH, "time on a CPU", "runs" },
	[UNKNOWN] = { "unknown", MEASURE_STRETCH, "a CPU's time that no switch explains",
		      .unexplained_keys = KEY_BIT(SCHED_CPU) },
	[UNDATED] = { "undated", MEASURE_STRETCH,
		      "runtime in which the priority changed at an unknown time",
		      .lacks_keys = KEY_BIT(FREQ_KHZ) },
	ENERGY_MEASURES(ENERGY, UNCHARGED, KEY_BIT(FREQ_KHZ)),
	{ NULL },
};

struct rt {
	const struct context *context;
	struct energy energy;
};

static void feed_unknown(struct feed *feed, const struct slice *run)
{
	key_value keys[KEYS] = { run->cpu, [1 ... KEYS - 1] = KEY_UNKNOWN };

	feed_stretch(feed, UNKNOWN, keys, run->start, run->end);
}

/* Adds the time from START to END of RUN, cut where its thread changes its cgroup. */
ALWAYS_INLINE void feed_time(struct rt *rt, const struct slice *run, key_value *keys, int64_t start,
			     int64_t end)
{
	int64_t length = run->end - run->start;

	for (int64_t cut; start < end; start = cut) {
		cut = end;
		keys[CGROUP] = task_cgroup(rt->context, CGROUP, run->task.pid, start, &cut);
		feed_part(rt->context->feed, RUNTIME, keys, start, cut, length);
		if (rt->energy.model && run->task.pid)
			energy_charge_active(&rt->energy,
					     &(struct charge){ keys, run->cpu, start, cut, length,
							       keys[FREQ_KHZ] });
	}
}

static void feed_in_parts(struct rt *rt, const struct slice *run, key_value *keys)
{
	feed_whole(rt->context->feed, RUNTIME, keys, run->start, run->end, run->end - run->start);
	if (!(rt->context->used_keys & KEY_BIT(FREQ_KHZ))) {
		feed_time(rt, run, keys, run->start, run->end);
		return;
	}
	VECTOR_EACH(part, run->run.frequencies) {
		keys[FREQ_KHZ] = frequency_khz(part->tag);
		feed_time(rt, run, keys, part->start, part->start + part->length);
	}
}

/* The run as a whole counts under the cgroup of its longest piece. */
static key_value main_cgroup(const struct context *context, const struct slice *run)
{
	int64_t start = run->start, longest = -1;
	key_value chosen = KEY_UNKNOWN;

	do {
		int64_t end = run->end;
		key_value cgroup = task_cgroup(context, CGROUP, run->task.pid, start, &end);

		if (end - start > longest) {
			longest = end - start;
			chosen = cgroup;
		}
		start = end;
	} while (start < run->end);
	return chosen;
}

static void on_run(void *state, const struct slice *run)
{
	struct rt *rt = state;
	const struct context *context = rt->context;
	key_value keys[KEYS];

	if (!run->run.is_known) {
		feed_unknown(context->feed, run);
		return;
	}

	bool is_real_time = run->task.prio < FIRST_NORMAL_PRIO;

	if (!is_real_time && !context->settings->all_tasks)
		return;
	sched_keys(keys, ALL_KEYS, run->cpu, &run->task);
	keys[FREQ_KHZ] = frequency_khz(run->run.frequency);
	if (context->used_keys & (KEY_BIT(TGID) | KEY_BIT(CGROUP))) {
		keys[TGID] = task_tgid(context, TGID, run->task.pid);
		keys[CGROUP] = main_cgroup(context, run);
	}
	if (run->run.is_undated && is_real_time)
		feed_stretch(context->feed, UNDATED, keys, run->start, run->end);
	if (context->used_keys & (KEY_BIT(FREQ_KHZ) | KEY_BIT(CGROUP)))
		feed_in_parts(rt, run, keys);
	else
		feed_stretch(context->feed, RUNTIME, keys, run->start, run->end);
}

static void rt_finish(void *state)
{
	struct rt *rt = state;
	const struct context *context = rt->context;
	bool by_frequency = context->used_keys & KEY_BIT(FREQ_KHZ);

	if (by_frequency)
		power_warn(&context->machine->power, context->warnings);
	cpu_runs_warn(&context->machine->runs, context->warnings);
	energy_finish(&rt->energy);
	if (by_frequency && !rt->energy.model &&
	    !frequency_is_known(context->settings, context->recording))
		notes_add(
			context->warnings,
			"freq_khz is empty: the recording has no cpu_frequency; --initial-freq can state it");
}

static void rt_start(void *state, const struct context *context)
{
	struct rt *rt = state;

	rt->context = context;
	energy_init(&rt->energy, context, ENERGY, UNCHARGED);
}

static void rt_release(void *state)
{
	energy_deinit(&((struct rt *)state)->energy);
}

static const struct subscription rt_events[] = {
	{ RUN_FREQUENCIES, .for_keys = KEY_BIT(FREQ_KHZ) },
	{ RUNS(on_run) },
	{ NULL },
};

/* clang-format off */
static const struct section_layout rt_section = {
	.title = "Real-time runtime",
	.rank = 20,
	.charts = {
		{ "Real-time runtime by task", CHART_STACK, QUANTITY_NS, "runtime", { "comm" }, "tasks",
		  .unknown = "unknown" },
		{ "Energy by real-time task, as the power model estimates it", CHART_STACK, QUANTITY_MICROJOULES,
		  "energy_uj", { "comm" }, "tasks", .query = { CHART_ROWS("comm", "energy_uj") },
		  .is_detail = true, .is_optional = true },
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
	  "a task's CPU time at a real-time priority", .by = "cpu,comm",
	  .phrase = "the CPU time of {}", .read = read_runtimes },
	{ "rt.runtime_peak", "runtime", DIMENSION_TIME, NS_PER_MS, METRIC_SUM | METRIC_PEAK,
	  "a task's real-time CPU time in its busiest bucket" },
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
	.options = OPTION_SETS(&all_tasks_options, &frequency_options, &power_model_options),
	.section = &rt_section,
	.metrics = &(const struct metric_set){ .rank = 10, .by = "comm", .metrics = rt_metrics },
	.events = rt_events,
	.needs = { ANY_OF(&sched_switch) },
	.why_unanswerable = energy_why_unanswerable,
	.shaping_keys = KEY_BIT(FREQ_KHZ),
	.state_size = sizeof(struct rt),
	.start = rt_start,
	.finish = rt_finish,
	.release = rt_release,
};
