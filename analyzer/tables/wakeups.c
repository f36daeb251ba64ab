/* Wakeup latency: from a task's waking to its getting a CPU. */
#include "analyzer/state/dropped_counts.h"
#include "analyzer/state/gaps.h"
#include "analyzer/state/priority.h"
#include "analyzer/tally/feed.h"

enum {
	LATENCY
};

static const struct key wakeups_keys[] = { SCHED_KEY_DECLARATIONS, { NULL } };

static const struct measure wakeups_measures[] = {
	[LATENCY] = { "latency", MEASURE_STRETCH, "time from the waking to the switch-in",
		      "wakeups" },
	{ NULL },
};

struct task {
	int64_t woken;
	bool is_woken;
	bool is_firm; /* it was woken while known to be off its CPU */
	bool is_runnable; /* sched_wakeup has followed */
	bool has_switched, is_off_cpu;
	bool is_shown; /* by its priority at its last switch */
};

struct wakeups {
	const struct context *context;
	struct map tasks;
	struct boosts boosts;
	struct gaps gaps;
	bool has_waking;
	int64_t longest;
	uint64_t across_gap;
};

static struct task *find_task(struct wakeups *wakeups, int32_t pid)
{
	return pid && pid_is_possible(pid) ? map_insert(&wakeups->tasks, MAP_KEY(pid)) : NULL;
}

static bool is_shown(const struct wakeups *wakeups, int32_t prio)
{
	return prio < FIRST_NORMAL_PRIO || wakeups->context->settings->all_tasks;
}

static void on_wake(struct wakeups *wakeups, const struct event *event)
{
	struct task *task = find_task(wakeups, event->task.pid);

	wakeups->has_waking |= event->type == EVENT_WAKING;
	if (!task)
		return;
	if (event->type == EVENT_WAKING || !wakeups->has_waking) {
		bool waits = task->is_woken && task->is_firm;

		if (waits && !gaps_overlap(&wakeups->gaps, task->woken, event->time))
			return;
		wakeups->across_gap += waits && task->is_shown;
		task->woken = event->time;
		task->is_woken = true;
		task->is_firm = task->is_off_cpu;
	}
	task->is_runnable = event->type == EVENT_WAKEUP;
}

/*
 * A task can be woken while it is still on its CPU. Mostly it just runs on, and there was no wait.
 * But if it is already on its way to sleep, it is switched out and that waking brings it back.
 */
static void on_switch_out(struct wakeups *wakeups, const struct event *event)
{
	struct task *task = find_task(wakeups, event->sched_switch.prev_pid);

	if (!task)
		return;
	task->is_shown = is_shown(wakeups, event->sched_switch.prev_prio);
	if (task->is_woken && gaps_overlap(&wakeups->gaps, task->woken, event->time)) {
		wakeups->across_gap += task->is_firm && task->is_shown;
		task->is_woken = false;
	}
	if (task->is_firm || task->is_runnable || event->sched_switch.prev_runnable)
		task->is_woken = false;
	task->is_firm = false;
	task->has_switched = task->is_off_cpu = true;
}

static void on_switch_in(struct wakeups *wakeups, const struct event *event)
{
	struct task *task = find_task(wakeups, event->sched_switch.next_pid);
	struct sched_task next = switched_in(&wakeups->boosts, event);
	key_value keys[SCHED_KEYS];

	if (!task)
		return;
	if (task->is_woken && is_shown(wakeups, next.prio)) {
		sched_keys(keys, event->cpu, &next);
		if (gaps_overlap(&wakeups->gaps, task->woken, event->time)) {
			wakeups->across_gap++;
		} else {
			feed_stretch(wakeups->context->feed, LATENCY, keys, task->woken,
				     event->time);
			wakeups->longest = MAX(wakeups->longest, event->time - task->woken);
		}
	}
	task->is_woken = task->is_off_cpu = false;
	task->has_switched = true;
}

static void wakeups_on_event(void *state, const struct event *event)
{
	struct wakeups *wakeups = state;

	if (event->type == EVENT_SWITCH) {
		on_switch_out(wakeups, event);
		on_switch_in(wakeups, event);
	} else if (event->type == EVENT_SETPRIO) {
		boosts_on_setprio(&wakeups->boosts, event);
	} else if (event->type == EVENT_GAP) {
		gaps_add(&wakeups->gaps, event);
	} else {
		on_wake(wakeups, event);
	}
}

static void wakeups_finish(void *state)
{
	struct wakeups *wakeups = state;
	int64_t end = wakeups->context->recording->found.last;
	uint64_t waiting = 0, unseen = 0;

	MAP_EACH(struct task, task, &wakeups->tasks) {
		waiting += task->is_woken && task->is_firm && task->is_shown;
		/* No switch tells its priority, but it may be the one that starves. */
		unseen += task->is_woken && !task->has_switched &&
			  end - task->woken > wakeups->longest;
	}
	warn_of_dropped(
		wakeups->context,
		(const struct dropped_count[]){
			{ wakeups->across_gap, "wakeup", "across a gap" },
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
	boosts_init(&wakeups->boosts);
}

static void wakeups_release(void *state)
{
	struct wakeups *wakeups = state;

	map_deinit(&wakeups->tasks);
	boosts_deinit(&wakeups->boosts);
}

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
	.options = TAKES_ALL,
	.events = EVENT_BIT(SWITCH) | EVENT_BIT(SETPRIO) | EVENT_BIT(WAKING) | EVENT_BIT(WAKEUP),
	.needs = { EVENT_BIT(WAKING) | EVENT_BIT(WAKEUP), EVENT_BIT(SWITCH) },
	.state_size = sizeof(struct wakeups),
	.start = wakeups_start,
	.on_event = wakeups_on_event,
	.finish = wakeups_finish,
	.release = wakeups_release,
};
