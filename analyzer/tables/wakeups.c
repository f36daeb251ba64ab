/* Wakeup latency: from a task's waking to its getting a CPU. */
#include "analyzer/machine/exits.h"
#include "analyzer/machine/gaps.h"
#include "analyzer/machine/priority.h"
#include "analyzer/machine/processes.h"
#include "analyzer/machine/suspends.h"
#include "analyzer/machine/unrecorded_cpus.h"
#include "analyzer/tables/option_sets.h"
#include "analyzer/tally/dropped_counts.h"
#include "analyzer/tally/feed.h"

enum {
	TGID = SCHED_KEYS,
	KEYS
};
enum {
	LATENCY
};

static const struct key wakeups_keys[] = { SCHED_KEY_DECLARATIONS, TGID_KEY(TGID), { NULL } };

static const struct measure wakeups_measures[] = {
	[LATENCY] = { "latency", MEASURE_STRETCH, "time from the waking to the switch-in",
		      "wakeups" },
	{ NULL },
};

struct task {
	int64_t woken;
	struct sched_task who; /* as that wakeup names it */
	struct placement placement;
	bool is_woken;
	bool woken_while_off_cpu; /* it was woken while known to be off its CPU */
	bool is_runnable; /* sched_wakeup has followed */
	bool awaits_wakeup; /* its next sched_wakeup belongs to a sched_waking that has come */
	bool has_switched, is_off_cpu;
	bool is_shown; /* by its priority at its last switch */
};

struct wakeups {
	const struct context *context;
	struct map tasks;
	struct threads boosts;
	struct gaps gaps;
	struct suspends suspends;
	struct unrecorded_cpus cpus;
	int64_t longest;
	uint64_t across_gap, across_suspend, never_in, unrecorded;
};

static struct task *find_task(struct wakeups *wakeups, int32_t pid)
{
	return pid && pid_is_possible(pid) ? map_insert(&wakeups->tasks, MAP_KEY(pid)) : NULL;
}

static bool is_shown(const struct wakeups *wakeups, int32_t prio)
{
	return prio < FIRST_NORMAL_PRIO || wakeups->context->settings->all_tasks;
}

/* The keys of a wait that has had no switch-in. False if the table does not show such a task. */
static bool set_waiting_keys(struct wakeups *wakeups, const struct task *task, key_value *keys)
{
	struct sched_task who = task->who;

	who.boosted = thread_check_boost(threads_find(&wakeups->boosts, who.pid), who.prio);
	sched_keys(keys, 0, &who);
	keys[TGID] = task_tgid(wakeups->context, TGID, who.pid);
	keys[SCHED_CPU] = KEY_UNKNOWN;
	return is_shown(wakeups, who.prio);
}

/* TASK's switch-in is missing, and must not be taken from a later wakeup. */
static void forget_wakeup(struct wakeups *wakeups, struct task *task, int64_t now)
{
	bool has_waited =
		task->is_woken && task->woken_while_off_cpu && task->is_shown && task->woken < now;
	key_value keys[KEYS];

	task->is_woken = false;
	if (!has_waited)
		return;
	if (may_have_run_unseen(&wakeups->cpus, &task->placement, CPU_UNKNOWN)) {
		wakeups->unrecorded++;
	} else if (gaps_overlap(&wakeups->gaps, task->woken, now)) {
		wakeups->across_gap++;
		if (set_waiting_keys(wakeups, task, keys))
			feed_lost_end(wakeups->context->feed, LATENCY, keys, task->woken, now);
	} else {
		wakeups->never_in++;
	}
}

static void wake(struct wakeups *wakeups, const struct event *event, bool is_waking)
{
	const struct wakeup *wakeup = EVENT_FIELDS(wakeup, event);
	struct task *task = find_task(wakeups, wakeup->pid);

	if (!task)
		return;
	/* A task that is still runnable cannot be woken, so it has run since any earlier wakeup. */
	if (is_waking || !task->awaits_wakeup) {
		forget_wakeup(wakeups, task, event->time);
		task->woken = event->time;
		task->is_woken = true;
		task->woken_while_off_cpu = task->is_off_cpu;
	}
	sched_task_set(&task->who, (struct sched_task){ wakeup->comm, wakeup->pid, wakeup->prio });
	task->placement = unrecorded_cpus_place(&wakeups->cpus, event, !is_waking);
	task->awaits_wakeup = is_waking;
	task->is_runnable = !is_waking;
}

/*
 * A task can be woken while it is still on its CPU. Mostly it just runs on, and there was no wait.
 * But if it is already on its way to sleep, it is switched out and that waking brings it back.
 */
static void on_switch_out(struct wakeups *wakeups, const struct event *event)
{
	const struct task_switch *change = EVENT_FIELDS(task_switch, event);
	struct task *task = find_task(wakeups, change->prev_pid);

	if (!task)
		return;
	task->is_shown = is_shown(wakeups, change->prev_prio);
	if (task->woken_while_off_cpu || task->is_runnable ||
	    change->prev_state == SWITCH_RUNNABLE ||
	    gaps_overlap(&wakeups->gaps, task->woken, event->time))
		forget_wakeup(wakeups, task, event->time);
	task->woken_while_off_cpu = false;
	task->has_switched = task->is_off_cpu = true;
}

static void on_switch_in(struct wakeups *wakeups, const struct event *event)
{
	struct task *task = find_task(wakeups, EVENT_FIELDS(task_switch, event)->next_pid);
	struct sched_task next = switched_in(event);
	key_value keys[KEYS];

	next.boosted = thread_check_boost(threads_find(&wakeups->boosts, next.pid), next.prio);
	if (!task)
		return;
	if (task->is_woken && is_shown(wakeups, next.prio)) {
		sched_keys(keys, event->cpu, &next);
		keys[TGID] = task_tgid(wakeups->context, TGID, next.pid);
		if (wakeups->cpus.any &&
		    may_have_run_unseen(&wakeups->cpus, &task->placement, event->cpu)) {
			wakeups->unrecorded++;
		} else if (gaps_overlap(&wakeups->gaps, task->woken, event->time)) {
			wakeups->across_gap++;
			if (task->woken_while_off_cpu)
				feed_unfinished(wakeups->context->feed, LATENCY, keys, task->woken,
						event->time);
		} else if (suspends_overlap(&wakeups->suspends, task->woken, event->time)) {
			wakeups->across_suspend++;
		} else {
			feed_stretch(wakeups->context->feed, LATENCY, keys, task->woken,
				     event->time);
			wakeups->longest = MAX(wakeups->longest, event->time - task->woken);
		}
	}
	task->is_woken = task->awaits_wakeup = task->is_off_cpu = false;
	task->has_switched = true;
}

static void on_switch(void *state, const struct event *event)
{
	struct wakeups *wakeups = state;

	on_switch_out(wakeups, event);
	on_switch_in(wakeups, event);
	unrecorded_cpus_on_switch(&wakeups->cpus, event);
}

static void on_waking(void *wakeups, const struct event *event)
{
	wake(wakeups, event, true);
}

static void on_wakeup(void *wakeups, const struct event *event)
{
	wake(wakeups, event, false);
}

static void on_setprio(void *boosts, const struct event *event)
{
	const struct priority_change *change = EVENT_FIELDS(priority_change, event);
	struct thread *thread = threads_get(boosts, change->pid);

	if (thread)
		thread->is_boosted |= change->oldprio >= FIRST_NORMAL_PRIO;
	thread_check_boost(thread, change->newprio);
}

static void on_thread_exit(void *owner, const struct slice *exit)
{
	int32_t pid = exit->task.pid;
	struct wakeups *wakeups = owner;
	struct task *task = map_find(&wakeups->tasks, MAP_KEY(pid));

	if (task)
		forget_wakeup(wakeups, task, exit->end);
	if (exit->exit != EXIT_ID_REUSED)
		return;
	if (task)
		map_remove(&wakeups->tasks, task);
	thread_check_boost(threads_find(&wakeups->boosts, pid), FIRST_NORMAL_PRIO);
}

/* A task that no switch has named may be running, unless its CPU has had a switch. */
static bool is_known_to_wait(const struct wakeups *wakeups, const struct task *task)
{
	return task->has_switched ? task->woken_while_off_cpu
				  : waited_cpu(&wakeups->cpus, task->placement.cpu).has_switched;
}

static void wakeups_finish(void *state)
{
	struct wakeups *wakeups = state;
	int64_t end = wakeups->context->recording->found.last;
	uint64_t waiting = 0, unseen = 0;

	unrecorded_cpus_finish(&wakeups->cpus);
	MAP_EACH(struct task, task, &wakeups->tasks) {
		key_value keys[KEYS];

		if (!task->is_woken)
			continue;
		if (may_have_run_unseen(&wakeups->cpus, &task->placement, CPU_UNKNOWN)) {
			wakeups->unrecorded += is_shown(wakeups, task->who.prio);
			continue;
		}
		waiting += task->woken_while_off_cpu && task->is_shown;
		/* No switch tells its priority, but it may be the one that starves. */
		unseen += !task->has_switched && end - task->woken > wakeups->longest;
		if (is_known_to_wait(wakeups, task) && set_waiting_keys(wakeups, task, keys) &&
		    !suspends_overlap(&wakeups->suspends, task->woken, end))
			feed_unended(wakeups->context->feed, LATENCY, keys, task->woken, end);
	}
	warn_of_dropped(
		wakeups->context,
		(const struct dropped_count[]){
			{ wakeups->across_gap, "wakeup", "across a gap" },
			{ wakeups->across_suspend, "wakeup", "across a suspend" },
			{ wakeups->unrecorded, "wakeup", ON_UNRECORDED_CPU },
			{ wakeups->never_in, "wakeup", "whose switch-in is missing" },
			{ waiting, "wakeup", "with no switch-in before the end" },
			{ unseen, "wakeup",
			  "of a task that never got a CPU, though it waited longer than any that did" },
			{ 0 } });
}

static void wakeups_start(void *state, const struct context *context)
{
	struct wakeups *wakeups = state;

	wakeups->context = context;
	map_init(&wakeups->tasks, 1, sizeof(struct task));
	threads_init(&wakeups->boosts);
	wakeups->cpus.context = context;
	unrecorded_cpus_start(&wakeups->cpus);
}

static void wakeups_release(void *state)
{
	struct wakeups *wakeups = state;

	map_deinit(&wakeups->tasks);
	threads_deinit(&wakeups->boosts);
	free(wakeups->cpus.cpus.at);
}

static const struct subscription wakeups_events[] = {
	{ &sched_switch, on_switch },
	{ &sched_pi_setprio, on_setprio, .offset = offsetof(struct wakeups, boosts) },
	{ &sched_waking, on_waking },
	{ &sched_wakeup, on_wakeup },
	{ NOTE_GAPS(wakeups, gaps) },
	{ NOTE_SUSPENDS(wakeups, suspends) },
	{ EXITS(on_thread_exit) },
	{ NULL },
};

/* clang-format off */
static const struct section_layout wakeups_section = {
	.title = "Wakeup latency of real-time tasks",
	.rank = 30,
	.charts = {
		{ "Longest wakeup latency by task", CHART_PEAKS, QUANTITY_NS, "latency_max", { "comm" },
		  "tasks" },
	},
	.lists = {
		{ "Longest wakeup latencies", { LIST_WORST("cpu,class,prio,pid,comm", "latency") },
		  { "Longest wakeup latency", "{comm} ({pid}) on CPU {cpu}", "duration" },
		  .stall_rank = 30 },
		{ "Wakeup latency by task", { LIST_TOTAL("comm", "latency_max,latency_mean,wakeups") } },
	},
};
/* clang-format on */

static const struct metric wakeups_metrics[] = {
	{ "wakeups.latency_p99", "latency_p99", DIMENSION_TIME, 10 * NS_PER_US, METRIC_GATED,
	  "a real-time task's wait for a CPU: 99th percentile", .stretch = "wait for a CPU" },
	{ "wakeups.latency_max", "latency_max", DIMENSION_TIME, 10 * NS_PER_US, 0,
	  "its longest wait", .stretch = "wait for a CPU" },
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
	.stall = &(const struct stall_kind){ "latency", "waited", "for a CPU after its wakeup" },
	.events = wakeups_events,
	.needs = { ANY_OF(&sched_waking, &sched_wakeup), ANY_OF(&sched_switch) },
	.state_size = sizeof(struct wakeups),
	.start = wakeups_start,
	.finish = wakeups_finish,
	.release = wakeups_release,
};
