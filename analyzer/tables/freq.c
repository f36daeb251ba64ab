/* cpufreq residency: how long each CPU stayed at each frequency. */
#include "analyzer/state/power.h"
#include "analyzer/state/suspends.h"
#include "analyzer/tables/option_sets.h"
#include "analyzer/tally/feed.h"
#include "util/uint128.h"

enum {
	CPU,
	FREQ_KHZ,
	STATE,
	IDLE_STATE,
	KEYS
};
enum {
	RESIDENCY,
	TRANSITIONS,
	MEAN_KHZ
};
#define STATE_KEYS (KEY_BIT(STATE) | KEY_BIT(IDLE_STATE))

/* In the order of enum activity, after the unknown one. */
static const char *const states[] = { "active", "idle", "offline", "suspended", NULL };

static const struct key freq_keys[] = {
	[CPU] = { "cpu", KEY_NUMBER, "the CPU" },
	[FREQ_KHZ] = { "freq_khz", KEY_NUMBER, "its frequency; empty while that is unknown" },
	[STATE] = { "state", KEY_TEXT, "from cpu_idle, cpuhp and suspend_resume events", states },
	[IDLE_STATE] = { "idle_state", KEY_NUMBER, "the idle state's index" },
	{ NULL },
};

static const struct measure freq_measures[] = {
	[RESIDENCY] = { "residency", MEASURE_STRETCH, "time at a frequency" },
	[TRANSITIONS] = { "transitions", MEASURE_POINT,
			  "changes between known frequencies, under the new one" },
	[MEAN_KHZ] = { "mean_khz", MEASURE_LEVEL,
		       "the frequency, weighted by the time for which it is known" },
	{ NULL },
};

struct stay {
	int64_t start;
	key_value keys[KEYS];
};

struct cpu {
	struct stay stay;
	struct power_state awake; /* its state, were the machine not suspended */
	size_t suspend_edges; /* how many of those its stays have passed */
};

struct freq {
	const struct context *context;
	struct power power;
	int64_t first_known; /* when any CPU's frequency first was */
	VECTOR(struct cpu) cpus;
	struct suspends suspends;
	/* When suspends began and ended. A CPU's changes may come late, so it catches up with
	 * these. */
	VECTOR(int64_t) suspend_edges;
};

static struct cpu *find_cpu(struct freq *freq, unsigned int number)
{
	for (size_t next = freq->cpus.count; next <= number; next++)
		*VECTOR_PUSH(&freq->cpus) = (struct cpu){
			{ freq->context->recording->found.first,
			  { next, KEY_UNKNOWN, KEY_UNKNOWN, KEY_UNKNOWN } },
			POWER_UNKNOWN,
		};
	return &freq->cpus.at[number];
}

static void end_stay(struct freq *freq, const struct stay *stay, int64_t end)
{
	if (stay->start == end)
		return;
	feed_stretch(freq->context->feed, RESIDENCY, stay->keys, stay->start, end);
	if (stay->keys[FREQ_KHZ] != KEY_UNKNOWN)
		feed_level(freq->context->feed, MEAN_KHZ, stay->keys, stay->start, end,
			   (int64_t)stay->keys[FREQ_KHZ]);
}

static void enter(struct freq *freq, unsigned int cpu, int64_t time,
		  const struct power_state *state)
{
	key_mask used = freq->context->used_keys;
	struct stay *stay = &find_cpu(freq, cpu)->stay;
	/* A key that nobody looks at stays unknown, so that it does not cut a stay short. */
	struct stay next = { time,
			     {
				     [CPU] = cpu,
				     [FREQ_KHZ] = state->khz,
				     [STATE] = used & KEY_BIT(STATE) && state->activity
						       ? key_text(states[state->activity - 1])
						       : KEY_UNKNOWN,
				     [IDLE_STATE] = used & KEY_BIT(IDLE_STATE) ? state->idle_state
									       : KEY_UNKNOWN,
			     } };
	key_value old_khz = stay->keys[FREQ_KHZ];

	if (old_khz == state->khz && stay->keys[STATE] == next.keys[STATE] &&
	    stay->keys[IDLE_STATE] == next.keys[IDLE_STATE])
		return;
	end_stay(freq, stay, time);
	if (state->khz != KEY_UNKNOWN)
		freq->first_known = MIN(freq->first_known, time);
	if (old_khz != state->khz && old_khz != KEY_UNKNOWN && state->khz != KEY_UNKNOWN)
		feed_point(freq->context->feed, TRANSITIONS, next.keys, time, 1);
	*stay = next;
}

/* Takes the CPU through the suspends up to TIME. */
static struct cpu *catch_up(struct freq *freq, unsigned int number, int64_t time)
{
	static const struct power_state suspended = { KEY_UNKNOWN, KEY_UNKNOWN,
						      ACTIVITY_SUSPENDED };
	struct cpu *cpu = find_cpu(freq, number);

	for (size_t *edge = &cpu->suspend_edges;
	     *edge < freq->suspend_edges.count && freq->suspend_edges.at[*edge] <= time; ++*edge)
		enter(freq, number, freq->suspend_edges.at[*edge],
		      *edge % 2 ? &cpu->awake : &suspended);
	return cpu;
}

static void on_change(void *freq, unsigned int number, int64_t time,
		      const struct power_state *state)
{
	struct cpu *cpu = catch_up(freq, number, time);

	cpu->awake = *state;
	if (cpu->suspend_edges % 2 == 0)
		enter(freq, number, time, state);
}

static void on_suspend_change(void *owner, int64_t time)
{
	struct freq *freq = owner;

	*VECTOR_PUSH(&freq->suspend_edges) = time;
}

static void freq_start(void *state, const struct context *context)
{
	struct freq *freq = state;

	freq->context = context;
	freq->first_known = INT64_MAX;
	freq->power = (struct power){ context, on_change, freq };
	freq->suspends = (struct suspends){ on_suspend_change, freq };
}

static void warn_of_late_start(const struct freq *freq)
{
	const struct context *context = freq->context;
	int64_t length = context->window_end - context->window_start;
	int64_t unknown = MIN(freq->first_known, context->window_end) - context->window_start;

	if (unknown > length / 2 && !context->settings->initial_frequencies.count)
		notes_add(
			context->warnings,
			"no frequency is known for the first %s of the window, as the kernel logs only "
			"changes; if you know it, state it with --initial-freq",
			duration_text(unknown).at);
}

static void freq_finish(void *state)
{
	struct freq *freq = state;
	const struct findings *found = &freq->context->recording->found;

	power_finish(&freq->power);
	warn_of_late_start(freq);
	if (freq->suspend_edges.count)
		notes_add(
			freq->context->warnings,
			"the machine was suspended; that time has the state suspended and no frequency");
	for (size_t cpu = 0; cpu < MAX(found->cpus.count, freq->power.cpus.count); cpu++) {
		if (cpu_was_recorded(found, cpu) || power_names_cpu(&freq->power, cpu))
			end_stay(freq, &catch_up(freq, cpu, found->last)->stay, found->last);
	}
}

static void freq_release(void *state)
{
	struct freq *freq = state;

	power_deinit(&freq->power);
	free(freq->cpus.at);
	free(freq->suspend_edges.at);
}

static const struct subscription freq_events[] = {
	{ TRACKER(frequency_and_idle_events, freq, power) },
	{ NOTE_SUSPENDS(freq, suspends) },
	{ NULL },
};

static const char *const known_frequency[] = { "freq_khz!=" };

/* clang-format off */
static const struct section_layout freq_section = {
	.title = "CPU frequency",
	.rank = 40,
	.charts = {
		{ "Mean frequency by CPU", CHART_MEANS, QUANTITY_KHZ, "freq_khz", { "cpu" }, "CPUs",
		  .weight = "residency" },
		{ "Frequency residency", CHART_SHARES, QUANTITY_NS, "residency", { "freq_khz" },
		  "frequencies", .per_cpu = true },
	},
	.lists = {
		{ "Frequency by CPU, in the time for which it is known",
		  { LIST_TOTAL("cpu", "mean_khz,transitions,residency,residency_pct"), .sort = "cpu",
		    .where = known_frequency, .where_count = COUNT_OF(known_frequency) },
		  { "Lowest mean frequency", "CPU {cpu}, known for {residency_pct} of the time",
		    "mean_khz", QUANTITY_KHZ, .lowest = true } },
	},
};
/* clang-format on */

/* The cells of the rows that the metrics below are made from. */
enum {
	CPU_CELL,
	KHZ_CELL,
	RESIDENCY_CELL
};

struct cpu_totals {
	struct cpu_total {
		int64_t known; /* the time in which its frequency is known */
		struct uint128 cycles;
	} * at;
	size_t count, capacity;
};

static struct cpu_totals total_by_cpu(const struct metric_rows *rows)
{
	struct cpu_totals totals = { 0 };

	for (size_t row = 0; row < rows->count; row++) {
		const struct cell *cells = metric_row(rows, row);
		struct cpu_total *total = VECTOR_REACH(&totals, cells[CPU_CELL].number);

		if (!cells[KHZ_CELL].is_number)
			continue;
		total->known += cells[RESIDENCY_CELL].number;
		total->cycles =
			uint128_add(total->cycles, uint128_multiply(cells[KHZ_CELL].number,
								    cells[RESIDENCY_CELL].number));
	}
	return totals;
}

static void read_mean_frequencies(struct metric_rows *rows)
{
	SCOPED(free) struct cpu_totals totals = total_by_cpu(rows);

	VECTOR_EACH(total, &totals) {
		if (!total->known)
			continue;
		metric_narrow(rows, total->known);
		metric_put(rows, uint128_ratio(total->cycles, total->known), "cpu%td",
			   total - totals.at);
	}
}

static void read_residencies(struct metric_rows *rows)
{
	SCOPED(free) struct cpu_totals totals = total_by_cpu(rows);

	for (size_t row = 0; row < rows->count; row++) {
		const struct cell *cells = metric_row(rows, row);
		int64_t known = VECTOR_REACH(&totals, cells[CPU_CELL].number)->known;
		SCOPED(free) char *keys = metric_subject(cells, RESIDENCY_CELL);

		if (cells[KHZ_CELL].is_number && known)
			metric_put(rows,
				   metric_scale(cells[RESIDENCY_CELL].number, WHOLE_SHARE, known),
				   "cpu%s", keys);
	}
}

static const struct metric freq_metrics[] = {
	{ "freq.mean", "residency", DIMENSION_FREQUENCY, 10000, 0,
	  "a CPU's mean frequency, while that is known", .read = read_mean_frequencies },
	{ "freq.residency", "residency", DIMENSION_SHARE, 5 * ONE_PERCENT, METRIC_SUM,
	  "the share of that time at one frequency", .read = read_residencies },
	{ NULL },
};

const struct analysis freq_analysis = {
	.name = "freq",
	.summary = "time that each CPU spent at each frequency",
	.examples = { { "--total --where state=active", "residency while not idle" },
		      { "--wide --by cpu --values mean_khz",
			"each CPU's mean frequency, ready to chart" } },
	.keys = freq_keys,
	.measures = freq_measures,
	.default_keys = "cpu,freq_khz",
	.default_values = "residency,residency_pct",
	.wide_key = "freq_khz",
	.options = OPTION_SETS(&frequency_options),
	.section = &freq_section,
	.metrics = &(const struct metric_set){ .rank = 50,
					       .by = "cpu,freq_khz",
					       .metrics = freq_metrics,
					       .often_unknown = "a CPU's frequency",
					       .advice = "see --initial-freq" },
	.advice = "If the frequency never changed, state it: --initial-freq 0-3=1416000.",
	.events = freq_events,
	.needs = { ANY_OF(&cpu_frequency, FREQUENCY_MARKERS) },
	.possible_anyway = frequency_is_known,
	.shaping_keys = STATE_KEYS,
	.state_size = sizeof(struct freq),
	.start = freq_start,
	.finish = freq_finish,
	.release = freq_release,
};
