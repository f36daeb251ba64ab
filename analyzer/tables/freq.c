/* cpufreq residency: how long each CPU stayed at each frequency. */
#include "analyzer/machine/machine.h"
#include "analyzer/tables/energy.h"
#include "analyzer/tables/freq_limits.h"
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
	MEAN_KHZ,
	ENERGY,
	UNCHARGED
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
			  "changes between known frequencies, under the new one",
			  .implied_keys = KEY_BIT(FREQ_KHZ) },
	[MEAN_KHZ] = { "mean_khz", MEASURE_LEVEL,
		       "the frequency, weighted by the time for which it is known",
		       .implied_keys = KEY_BIT(FREQ_KHZ) },
	ENERGY_MEASURES(ENERGY, UNCHARGED, KEY_BIT(FREQ_KHZ)),
	{ NULL },
};

struct stay {
	int64_t start;
	key_value keys[KEYS];
};

struct cpu {
	struct stay stay;
	struct power_state state;
	int64_t since; /* when that last changed, which need not end the stay */
	struct power_state awake; /* its state, were the machine not suspended */
	size_t suspend_edges; /* how many of those its stays have passed */
};

struct freq {
	const struct context *context;
	struct energy energy;
	struct freq_limits limits;
	int64_t first_known; /* when any CPU's frequency first was */
	VECTOR(struct cpu) cpus;
	/* When suspends began and ended. A CPU's changes may come late, so it catches up with
	 * these. */
	VECTOR(int64_t) suspend_edges;
};

static struct cpu *find_cpu(struct freq *freq, unsigned int number)
{
	for (size_t next = freq->cpus.count; next <= number; next++)
		*VECTOR_PUSH(&freq->cpus) = (struct cpu){
			{ freq->context->first_record,
			  { next, KEY_UNKNOWN, KEY_UNKNOWN, KEY_UNKNOWN } },
			POWER_UNKNOWN,
			.awake = POWER_UNKNOWN,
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

/* Charges the CPU's state until END. Time of unknown activity is left to on_run(). */
static void charge_state(struct freq *freq, const struct cpu *cpu, int64_t end)
{
	const struct charge charge = { cpu->stay.keys,	 cpu - freq->cpus.at, cpu->since, end,
				       end - cpu->since, cpu->state.khz };

	if (!freq->energy.model || cpu->since == end)
		return;
	if (cpu->state.activity == ACTIVITY_ACTIVE)
		energy_charge_active(&freq->energy, &charge);
	else if (cpu->state.activity == ACTIVITY_IDLE)
		energy_charge_idle(&freq->energy, &charge, cpu->state.idle_state);
}

static void enter(struct freq *freq, unsigned int cpu, int64_t time,
		  const struct power_state *state)
{
	key_mask used = freq->context->used_keys;
	struct cpu *changed = find_cpu(freq, cpu);
	struct stay *stay = &changed->stay;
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

	charge_state(freq, changed, time);
	changed->state = *state;
	changed->since = time;
	if (old_khz == state->khz && stay->keys[STATE] == next.keys[STATE] &&
	    stay->keys[IDLE_STATE] == next.keys[IDLE_STATE])
		return;
	end_stay(freq, stay, time);
	if (state->khz != KEY_UNKNOWN) {
		freq->first_known = MIN(freq->first_known, time);
		freq_limits_note_frequency(&freq->limits, cpu, time, state->khz);
	}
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

static void on_change(void *freq, const struct slice *change)
{
	struct cpu *cpu = catch_up(freq, change->cpu, change->end);

	cpu->awake = change->power;
	if (cpu->suspend_edges % 2 == 0)
		enter(freq, change->cpu, change->end, &change->power);
}

/* Where cpu_idle does not tell, a CPU is active while it runs any task but the idle one. */
static void on_run(void *state, const struct slice *run)
{
	struct freq *freq = state;

	if (!freq->energy.model || (run->run.is_known && !run->task.pid))
		return;
	VECTOR_EACH(part, run->run.frequencies) {
		key_value khz = frequency_khz(part->tag);
		const key_value keys[KEYS] = { run->cpu, khz, KEY_UNKNOWN, KEY_UNKNOWN };
		const struct charge charge = { keys,
					       run->cpu,
					       part->start,
					       part->start + part->length,
					       run->end - run->start,
					       khz };

		if (!(part->tag & FREQUENCY_HAS_ACTIVITY))
			(run->run.is_known ? energy_charge_active
					   : energy_charge_unknown)(&freq->energy, &charge);
	}
}

static void on_suspend_change(void *freq, const struct slice *change)
{
	*VECTOR_PUSH(&((struct freq *)freq)->suspend_edges) = change->end;
}

static void freq_start(void *state, const struct context *context)
{
	struct freq *freq = state;

	freq->context = context;
	freq->first_known = INT64_MAX;
	energy_init(&freq->energy, context, ENERGY, UNCHARGED);
}

static void warn_of_late_start(const struct freq *freq)
{
	const struct context *context = freq->context;
	int64_t length = context->window_end - context->window_start;
	int64_t unknown = MIN(freq->first_known, context->window_end) - context->window_start;
	SCOPED(free) struct text pinned = { 0 };

	if (freq_limits_advise(&freq->limits, context->recording->found.cpus.count,
			       context->window_start + length / 2, &pinned))
		notes_add(context->warnings, "%s", pinned.at);
	else if (unknown > length / 2 && !context->settings->initial_frequencies.count)
		notes_add(
			context->warnings,
			"no frequency is known for the first %s of the window, as the kernel logs only "
			"changes; if you know it, state it with --initial-freq",
			duration_text(unknown).at);
}

static void freq_advise(const void *state, struct text *text)
{
	const struct freq *freq = state;

	if (freq_limits_advise(&freq->limits, freq->context->recording->found.cpus.count, INT64_MAX,
			       text))
		text_printf(text, ".");
}

static void freq_finish(void *state)
{
	struct freq *freq = state;
	const struct pass_summary *found = &freq->context->recording->found;
	const struct power *power = &freq->context->machine->power;

	power_warn(power, freq->context->warnings);
	if (frequency_is_known(freq->context->settings, freq->context->recording))
		warn_of_late_start(freq);
	if (freq->suspend_edges.count)
		notes_add(
			freq->context->warnings,
			"the machine was suspended; that time has the state suspended and no frequency");
	for (size_t number = 0; number < MAX(found->cpus.count, power->cpus.count); number++) {
		if (!cpu_was_recorded(found, number) && !power_names_cpu(power, number))
			continue;

		const struct cpu *cpu = catch_up(freq, number, found->last);

		end_stay(freq, &cpu->stay, found->last);
		charge_state(freq, cpu, found->last);
	}
	energy_finish(&freq->energy);
}

static void freq_release(void *state)
{
	struct freq *freq = state;

	energy_deinit(&freq->energy);
	free(freq->limits.at);
	free(freq->cpus.at);
	free(freq->suspend_edges.at);
}

static struct error *why_unanswerable(struct question *question)
{
	bool needs_frequency = question->used_keys & KEY_BIT(FREQ_KHZ);

	question->has_events =
		frequency_is_known(question->settings, question->recording) ||
		(!needs_frequency && recording_holds(question->recording, &cpu_idle));
	return energy_why_unanswerable(question);
}

static const struct subscription freq_events[] = {
	{ POWER_CHANGES(idle_events, on_change) },
	{ RUN_FREQUENCIES, .for_keys = ENERGY_IN_USE, .is_not_recorded_by_default = true },
	{ RUNS(on_run), .for_keys = ENERGY_IN_USE, .is_not_recorded_by_default = true },
	{ SUSPENDS(on_suspend_change) },
	{ TRACKER(freq_limits_events, freq, limits) },
	{ NULL },
};

static const char *const known_frequency[] = { "freq_khz!=" };

/* clang-format off */
static const struct section_layout freq_section = {
	.title = "CPU frequency",
	.rank = 40,
	.charts = {
		{ "Mean frequency by CPU", CHART_MEANS, QUANTITY_KHZ, "freq_khz", { "cpu" }, "CPUs",
		  .weight = "residency", .in_stall = IN_STALL_MEAN,
		  .stays = { LIST_WORST("cpu,freq_khz", "residency") } },
		{ "Frequency residency", CHART_SHARES, QUANTITY_NS, "residency", { "freq_khz" },
		  "frequencies", .per_cpu = true, .is_detail = true },
		{ "Idle residency", CHART_SHARES, QUANTITY_NS, "residency", { "state", "idle_state" },
		  "idle states", .query = { CHART_ROWS("cpu,state,idle_state", "residency") },
		  .per_cpu = true, .is_detail = true, .is_optional = true },
		{ "Energy by CPU, as the power model estimates it", CHART_STACK, QUANTITY_MICROJOULES,
		  "energy_uj", { "cpu" }, "CPUs", .query = { CHART_ROWS("cpu", "energy_uj") },
		  .is_optional = true },
	},
	.lists = {
		{ "Frequency by CPU, in the time for which it is known",
		  { LIST_TOTAL("cpu", "mean_khz,transitions,residency,residency_pct"), .sort = "cpu",
		    .where = known_frequency, .where_count = COUNT_OF(known_frequency) },
		  { "Lowest mean frequency", "CPU {cpu}, known for {residency_pct} of the time",
		    "mean_khz", QUANTITY_KHZ, .lowest = true } },
		{ "Energy by CPU, as the power model estimates it",
		  { LIST_TOTAL("cpu", "energy_uj,power_mw,uncharged"), .sort = "cpu" } },
		{ "Energy of all CPUs, as the power model estimates it",
		  { LIST_TOTAL("none", "energy_uj,power_mw") },
		  { "Energy, by the power model", "{power_mw} mW on average, in all CPUs", "energy_uj",
		    QUANTITY_MICROJOULES } },
	},
};
/* clang-format on */

/* The cells of the rows that the metrics below are made from. */
enum {
	CPU_CELL,
	LEVEL_CELL, /* the frequency or the state */
	RESIDENCY_CELL
};

struct cpu_totals {
	struct cpu_total {
		int64_t known; /* the time in which its level is known */
		struct uint128 weighted; /* the sum of level times time */
	} * at;
	size_t count, capacity;
};

/* The number to average over time: a frequency, or 100% for idle and 0 for active. Otherwise -1. */
static int64_t level_of(const struct cell *cell)
{
	if (cell->text && text_equal(cell->text, states[ACTIVITY_IDLE - 1]))
		return WHOLE_SHARE;
	if (cell->text && text_equal(cell->text, states[ACTIVITY_ACTIVE - 1]))
		return 0;
	return cell->is_number ? cell->number : -1;
}

static struct cpu_totals total_by_cpu(const struct metric_rows *rows)
{
	struct cpu_totals totals = { 0 };

	for (size_t row = 0; row < rows->count; row++) {
		const struct cell *cells = metric_row(rows, row);
		struct cpu_total *total = VECTOR_REACH(&totals, cells[CPU_CELL].number);
		int64_t level = level_of(&cells[LEVEL_CELL]), time = cells[RESIDENCY_CELL].number;

		if (level < 0)
			continue;
		total->known += time;
		total->weighted = uint128_add(total->weighted, uint128_multiply(level, time));
	}
	return totals;
}

static void read_means(struct metric_rows *rows)
{
	SCOPED(free) struct cpu_totals totals = total_by_cpu(rows);

	VECTOR_EACH(total, &totals) {
		if (!total->known)
			continue;
		metric_narrow(rows, total->known);
		metric_put(rows, uint128_ratio(total->weighted, total->known), "cpu%td",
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

		if (cells[LEVEL_CELL].is_number && known)
			metric_put(rows,
				   metric_scale(cells[RESIDENCY_CELL].number, WHOLE_SHARE, known),
				   "cpu%s", keys);
	}
}

/* The mean power of all CPUs together, in as much of their time as the model could charge. */
static void read_power(struct metric_rows *rows)
{
	enum {
		ENERGY_CELL,
		UNCHARGED_CELL,
		CPU_TIME_CELL
	};
	const struct cell *cells = rows->count ? metric_row(rows, 0) : NULL;

	if (!cells || !cells[ENERGY_CELL].is_number || !cells[CPU_TIME_CELL].number)
		return;

	int64_t cpu_time = cells[CPU_TIME_CELL].number;
	int64_t known =
		metric_scale(rows->length, cpu_time - cells[UNCHARGED_CELL].number, cpu_time);

	if (known <= 0)
		return;
	metric_narrow(rows, known);
	metric_put(rows, metric_scale(cells[ENERGY_CELL].number, NS_PER_S, known), "all");
}

static const struct metric freq_metrics[] = {
	{ "freq.mean", "residency", DIMENSION_FREQUENCY, 10000, 0,
	  "a CPU's mean frequency, while that is known", .phrase = "the mean frequency of {}",
	  .read = read_means },
	{ "freq.residency", "residency", DIMENSION_SHARE, 5 * ONE_PERCENT, METRIC_SUM,
	  "the share of a CPU's known time at one frequency", .read = read_residencies },
	{ "freq.idle", "residency", DIMENSION_SHARE, 5 * ONE_PERCENT, 0,
	  "the share of a CPU's time that cpu_idle shows as idle", .by = "cpu,state",
	  .part = "freq.idle", .read = read_means },
	{ "freq.power", "energy_uj,uncharged,residency", DIMENSION_POWER, ONE_MILLIWATT,
	  METRIC_GATED, "the mean power of all CPUs, as a power model estimates it", .by = "none",
	  .part = "freq.power", .read = read_power },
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
	.options = OPTION_SETS(&frequency_options, &power_model_options),
	.section = &freq_section,
	.metrics = &(const struct metric_set){ .rank = 50,
					       .by = "cpu,freq_khz",
					       .metrics = freq_metrics,
					       .often_unknown = "a CPU's frequency",
					       .advice = "see --initial-freq" },
	.advice = "If the frequency never changed, state it: --initial-freq 0-3=1416000.",
	.advise = freq_advise,
	.events = freq_events,
	.needs = { ANY_OF(&cpu_frequency, FREQUENCY_MARKERS) },
	.why_unanswerable = why_unanswerable,
	.shaping_keys = STATE_KEYS,
	.state_size = sizeof(struct freq),
	.start = freq_start,
	.finish = freq_finish,
	.release = freq_release,
};
