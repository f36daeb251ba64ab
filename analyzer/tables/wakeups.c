/* Wakeup latency: from a task's waking to its getting a CPU. */
#include "analyzer/machine/machine.h"
#include "analyzer/tables/option_sets.h"
#include "analyzer/tally/dropped_counts.h"
#include "analyzer/tally/feed.h"

enum {
	TGID = SCHED_KEYS,
	CGROUP,
	KEYS
};
enum {
	LATENCY
};

static const struct key wakeups_keys[] = {
	SCHED_KEY_DECLARATIONS, TGID_KEY(TGID), CGROUP_KEY(CGROUP), { NULL }
};

static const struct measure wakeups_measures[] = {
	[LATENCY] = { "latency", MEASURE_STRETCH, "time from the waking to the switch-in",
		      "wakeups" },
	{ NULL },
};

struct wakeups {
	const struct context *context;
	int64_t longest;
	uint64_t flawed[WAKEUP_FLAWS], never_in, waiting, unseen;
};

static bool is_shown(const struct wakeups *wakeups, int32_t prio)
{
	return prio < FIRST_NORMAL_PRIO || wakeups->context->settings->all_tasks;
}

/* Counts a WAIT that no switch-in ended, and feeds it as unfinished where that is certain. */
static void leave_out(struct wakeups *wakeups, const struct slice *wait, const key_value *keys)
{
	struct feed *feed = wakeups->context->feed;
	enum wakeup_flaw flaw = wait->wakeup.flaw;
	bool is_sure = wait->wakeup.is_sure;

	if (!wait->wakeup.is_at_end) {
		if (!is_sure || wait->start == wait->end)
			return;
		++*(flaw == WAKEUP_ON_UNRECORDED_CPU || flaw == WAKEUP_ACROSS_GAP
			    ? &wakeups->flawed[flaw]
			    : &wakeups->never_in);
		if (flaw == WAKEUP_ACROSS_GAP)
			feed_lost_end(feed, LATENCY, keys, wait->start, wait->end);
	} else if (flaw == WAKEUP_ON_UNRECORDED_CPU) {
		wakeups->flawed[flaw]++;
	} else {
		wakeups->waiting += is_sure && wait->wakeup.has_switched;
		if (is_sure && flaw != WAKEUP_ACROSS_SUSPEND)
			feed_unended(feed, LATENCY, keys, wait->start, wait->end);
	}
}

static void take(struct wakeups *wakeups, const struct slice *wait)
{
	struct feed *feed = wakeups->context->feed;
	key_value keys[KEYS];

	if (!is_shown(wakeups, wait->task.prio))
		return;
	sched_keys(keys, ALL_KEYS, wait->cpu, &wait->task);
	keys[TGID] = task_tgid(wakeups->context, TGID, wait->task.pid);
	keys[CGROUP] = task_cgroup(wakeups->context, CGROUP, wait->task.pid, wait->start, NULL);
	if (wait->cpu == CPU_UNKNOWN) {
		keys[SCHED_CPU] = KEY_UNKNOWN;
		leave_out(wakeups, wait, keys);
	} else if (wait->wakeup.flaw) {
		wakeups->flawed[wait->wakeup.flaw]++;
		if (wait->wakeup.flaw == WAKEUP_ACROSS_GAP && wait->wakeup.is_sure)
			feed_unfinished(feed, LATENCY, keys, wait->start, wait->end);
	} else {
		feed_stretch(feed, LATENCY, keys, wait->start, wait->end);
		wakeups->longest = MAX(wakeups->longest, wait->end - wait->start);
	}
}

static void on_wakeup(void *state, const struct slice *wait)
{
	struct wakeups *wakeups = state;

	/* It never ran, so no switch gives its priority. Warn anyway, since it may be starving. */
	wakeups->unseen += wait->wakeup.is_at_end && !wait->wakeup.has_switched &&
			   wait->wakeup.flaw != WAKEUP_ON_UNRECORDED_CPU &&
			   wait->end - wait->start > wakeups->longest;
	if (wait->wakeup.lifted <= wait->start || wait->task.prio >= FIRST_NORMAL_PRIO) {
		take(wakeups, wait);
		return;
	}

	/* It was a normal task's wait until the boost, and a real-time one only from there. */
	struct slice normal = *wait, boosted = *wait;

	normal.end = boosted.start = wait->wakeup.lifted;
	normal.task.prio = wait->wakeup.prio_before;
	normal.task.boosted = false;
	if (wait->cpu != CPU_UNKNOWN && !wait->wakeup.flaw)
		take(wakeups, &normal);
	take(wakeups, &boosted);
}

static void wakeups_finish(void *state)
{
	struct wakeups *wakeups = state;

	warn_of_dropped(
		wakeups->context,
		(const struct dropped_count[]){
			{ wakeups->flawed[WAKEUP_ACROSS_GAP], "wakeup", "across a gap" },
			{ wakeups->flawed[WAKEUP_ACROSS_SUSPEND], "wakeup", "across a suspend" },
			{ wakeups->flawed[WAKEUP_ON_UNRECORDED_CPU], "wakeup", ON_UNRECORDED_CPU },
			{ wakeups->never_in, "wakeup", "whose switch-in is missing" },
			{ wakeups->waiting, "wakeup", "with no switch-in before the end" },
			{ wakeups->unseen, "wakeup",
			  "of a task that never got a CPU, though it waited longer than any that did" },
			{ 0 } });
}

static void wakeups_start(void *state, const struct context *context)
{
	((struct wakeups *)state)->context = context;
}

static const struct subscription wakeups_events[] = { { WAKEUPS(on_wakeup) }, { NULL } };

/* clang-format off */
static const struct section_layout wakeups_section = {
	.title = "Wakeup latency of real-time tasks",
	.rank = 30,
	.charts = {
		{ "Longest wakeup latency by task", CHART_PEAKS, QUANTITY_NS, "latency_max", { "comm" },
		  "tasks", .in_stall = IN_STALL_LENGTH },
	},
	.lists = {
		{ "Longest wakeup latencies", { LIST_WORST("cpu,class,prio,pid,comm", "latency") },
		  { "Longest wakeup latency", "{comm} ({pid})", "duration" },
		  .stall_rank = 30 },
		{ "Wakeup latency by task", { LIST_TOTAL("comm", "latency_max,latency_mean,wakeups") } },
	},
};
/* clang-format on */

static const struct metric wakeups_metrics[] = {
	{ "wakeups.latency_p99", "latency_p99", DIMENSION_TIME, 10 * NS_PER_US, METRIC_GATED,
	  "a real-time task's wait for a CPU: 99th percentile", .stretch = "wait for a CPU" },
	{ "wakeups.latency_max", "latency_max", DIMENSION_TIME, 10 * NS_PER_US, 0,
	  "a real-time task's longest wait for a CPU", .stretch = "wait for a CPU" },
	{ NULL },
};

const struct analysis wakeups_analysis = {
	.name = "wakeups",
	.summary = "how late real-time tasks got their CPU",
	.examples = { { "--total --values wakeups,latency_p99,latency_max",
			"each task's tail latency" },
		      { "--histogram latency --format table", "how the latencies are spread" } },
	.keys = wakeups_keys,
	.measures = wakeups_measures,
	.default_keys = "class,prio,pid,comm",
	.default_values = "wakeups,latency_mean,latency_max",
	.wide_key = "comm",
	.options = OPTION_SETS(&all_tasks_options),
	.section = &wakeups_section,
	.metrics =
		&(const struct metric_set){ .rank = 20, .by = "comm", .metrics = wakeups_metrics },
	.stall = &(const struct stall_kind){ "latency", "waited", "for a CPU after its wakeup",
					     .least_excess = NS_PER_MS, .is_by_thread = true,
					     .title = "The wait of {} for a CPU", .rank = 40 },
	.events = wakeups_events,
	.needs = { ANY_OF(&sched_waking, &sched_wakeup), ANY_OF(&sched_switch) },
	.state_size = sizeof(struct wakeups),
	.start = wakeups_start,
	.finish = wakeups_finish,
};
