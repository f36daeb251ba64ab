#include "analyzer/machine/task_states.h"

#define NEVER INT64_MAX

const char *const task_state_names[] = { "running", "woken",   "preempted", "sleeping",
					 "blocked", "stopped", NULL };

static void begin_life(struct task *task, int32_t pid, int64_t time)
{
	*task = (struct task){
		.who = { .pid = pid, .prio = FIRST_NORMAL_PRIO },
		.since = time,
		.covered = time,
		.cpu = CPU_UNKNOWN,
		.placement.cpu = CPU_UNKNOWN,
	};
}

/* A task that is new to us has lived since the recording began, unless its pid had a dead one. */
static struct task *meet_task(struct task_states *states, int32_t pid, int64_t now)
{
	struct task *task = map_insert(&states->tasks, MAP_KEY(pid));
	const int64_t *death = map_find(&states->deaths, MAP_KEY(pid));

	begin_life(task, pid, death ? MAX(now, *death) : states->context->first_record);
	return task;
}

/* NULL for the idle task. */
static inline struct task *find_task(struct task_states *states, int32_t pid, int64_t now)
{
	if (!pid || !pid_is_possible(pid))
		return NULL;
	return map_find(&states->tasks, MAP_KEY(pid)) ?: meet_task(states, pid, now);
}

const struct task *task_states_find(const struct task_states *states, int32_t pid)
{
	return map_find(&states->tasks, MAP_KEY(pid));
}

bool task_states_has_died(const struct task_states *states, int32_t pid)
{
	return map_find(&states->deaths, MAP_KEY(pid));
}

static void hand_over(const struct task_states *states, const struct stay *stay)
{
	if (states->watcher->on_stay)
		states->watcher->on_stay(states->owner, stay);
}

/*
 * Unknown time is handed over only when the next known stay is, because a CPU's first switch may
 * still show that the task was running all along.
 */
static void cover_until(const struct task_states *states, struct task *task, int64_t time)
{
	if (task->covered < time)
		hand_over(states,
			  &(struct stay){ task, TASK_UNKNOWN, task->covered, time, CPU_UNKNOWN,
					  task->slept_unseen && task->waking_time == time });
	task->covered = MAX(task->covered, time);
	task->slept_unseen = false;
}

static void add_stay(const struct task_states *states, struct task *task, struct stay *stay)
{
	cover_until(states, task, stay->start);
	stay->task = task;
	stay->start = task->covered;
	if (stay->end < stay->start)
		return;
	hand_over(states, stay);
	task->covered = stay->end;
}

/* The start of the first of TIMES that overlaps START to NOW, or NEVER. */
static int64_t first_overlap(const struct time_ranges *times, int64_t start, int64_t now)
{
	const struct time_range *first = time_ranges_overlap(times, start, now);

	return first ? first->start : NEVER;
}

static int64_t first_blind_time(const struct task_states *states, int64_t start, int64_t now)
{
	int64_t gap = first_overlap(&states->gaps, start, now);
	int64_t suspend = first_overlap(&states->suspended, start, now);

	return MIN(gap, suspend);
}

bool task_states_has_gap(const struct task_states *states, int64_t start, int64_t end)
{
	return first_overlap(&states->gaps, start, end) != NEVER;
}

bool task_states_has_suspend(const struct task_states *states, int64_t start, int64_t end)
{
	return first_overlap(&states->suspended, start, end) != NEVER;
}

static bool is_known_to_wait(const struct task *task)
{
	return task->state > TASK_RUNNING && task->is_surely_off_cpu;
}

static void lose_track(struct task *task)
{
	task->state = TASK_UNKNOWN;
	task->awaits_wakeup = task->slept_unseen = false;
	task->cpu = CPU_UNKNOWN;
}

static bool may_have_left(const struct task_states *states, const struct task *task,
			  unsigned int last_cpu)
{
	return states->cpus.any && state_is_runnable(task->state) &&
	       may_have_run_unseen(&states->cpus, &task->placement, last_cpu);
}

/* TASK shows at NOW. LAST_CPU is the one that it gets then, or CPU_UNKNOWN. */
static inline void apply_unrecorded_cpus(const struct task_states *states, struct task *task,
					 unsigned int last_cpu, int64_t now)
{
	if (!may_have_left(states, task, last_cpu))
		return;
	lose_track(task);
	task->unseen_until = now;
}

bool task_states_lost_sight(const struct task_states *states, const struct task *task,
			    int64_t start)
{
	return task->unseen_until > start || may_have_left(states, task, CPU_UNKNOWN);
}

enum task_state task_states_now(const struct task_states *states, const struct task *task,
				int64_t now)
{
	bool is_blind =
		task->state > TASK_RUNNING && first_blind_time(states, task->since, now) != NEVER;

	return is_blind ? TASK_UNKNOWN : task->state;
}

/*
 * Any CPU may have woken or run a waiting task while its events were lost, so such a stay ends
 * where a gap begins. That is done here, at the task's next event, and not for all at each gap.
 */
static inline void apply_blind_times(const struct task_states *states, struct task *task,
				     int64_t now)
{
	if (task->state <= TASK_RUNNING || !(states->gaps.count | states->suspended.count))
		return;

	int64_t blind = first_blind_time(states, task->since, now);

	if (blind == NEVER)
		return;
	if (is_known_to_wait(task) && blind > task->since &&
	    !may_have_left(states, task, CPU_UNKNOWN))
		add_stay(states, task,
			 &(struct stay){ NULL, task->state, task->since, blind, CPU_UNKNOWN,
					 .is_cut = true });
	lose_track(task);
}

static void on_run(void *owner, const struct cpu_run *run)
{
	struct task_states *states = owner;

	if (states->watcher->on_run)
		states->watcher->on_run(states->owner, run);

	struct task *task = run->is_known ? find_task(states, run->task.pid, run->start) : NULL;

	if (!task)
		return;
	apply_blind_times(states, task, run->end);
	task->who = run->task;
	task->has_priority = true;
	task->slept_unseen = false;
	add_stay(states, task,
		 &(struct stay){ NULL, TASK_RUNNING, run->start, run->end, run->cpu,
				 .has_migrated = task->has_migrated });
	task->has_migrated = false;
	task->state = TASK_UNKNOWN;
}

static void switch_out(struct task_states *states, const struct event *event)
{
	static const enum task_state next_states[] = {
		[SWITCH_RUNNABLE] = TASK_PREEMPTED, [SWITCH_SLEEPING] = TASK_SLEEPING,
		[SWITCH_BLOCKED] = TASK_BLOCKED,    [SWITCH_STOPPED] = TASK_STOPPED,
		[SWITCH_DEAD] = TASK_UNKNOWN,
	};
	const struct task_switch *change = EVENT_FIELDS(task_switch, event);
	struct task *task = find_task(states, change->prev_pid, event->time);

	if (!task)
		return;
	/* If it seems to be waiting, its switch-in went missing, and only a gap says when. */
	apply_blind_times(states, task, event->time);
	task->who.comm = change->prev_comm;
	task->who.prio = change->prev_prio;
	task->has_priority = true;
	task->slept_unseen = false;
	cover_until(states, task, event->time);
	task->state = next_states[change->prev_state];
	task->since = event->time;
	task->cpu = event->cpu;
	if (task->state == TASK_PREEMPTED)
		task->placement = (struct placement){ event->time, event->cpu, true };
	task->is_surely_off_cpu = true;
	task->is_newborn = false;
	if (change->prev_state != SWITCH_DEAD)
		return;
	*(int64_t *)map_insert(&states->deaths, MAP_KEY(change->prev_pid)) = task->covered;
	map_remove(&states->tasks, task);
}

static void switch_in(struct task_states *states, const struct event *event)
{
	struct sched_task next = switched_in(&states->runs.boosts, event);
	struct task *task = find_task(states, next.pid, event->time);

	if (!task)
		return;
	apply_blind_times(states, task, event->time);
	apply_unrecorded_cpus(states, task, event->cpu, event->time);
	sched_task_set(&task->who, next);
	task->has_priority = true;

	/* It was woken on its way to sleep, and that waking has brought it back. */
	bool was_raced = task->state > TASK_RUNNING && task->was_woken_on_cpu;

	if (task->state > TASK_RUNNING)
		add_stay(states, task,
			 &(struct stay){ NULL,
					 was_raced && state_is_asleep(task->state) ? TASK_WOKEN
										   : task->state,
					 task->since, event->time, event->cpu });
	task->has_migrated = task->cpu != CPU_UNKNOWN && task->cpu != event->cpu;
	task->state = TASK_RUNNING;
	task->since = event->time;
	task->cpu = event->cpu;
	task->awaits_wakeup = task->was_woken_on_cpu = false;
	if (states->watcher->on_switch_in)
		states->watcher->on_switch_in(states->owner, task, was_raced);
}

static void on_switch(void *state, const struct event *event)
{
	struct task_states *states = state;

	switch_out(states, event);
	switch_in(states, event);
	unrecorded_cpus_on_switch(&states->cpus, event);
}

static const char *logger_name(const struct task_states *states, const struct event *event)
{
	const struct task *logger = task_states_find(states, event->pid);
	const char *const *saved;

	if (logger && logger->who.comm)
		return logger->who.comm;
	saved = event->comm
			? NULL
			: map_find(&states->context->recording->saved_comms, MAP_KEY(event->pid));
	return saved ? *saved : event->comm;
}

static void wake(struct task_states *states, struct task *task, const struct event *event,
		 bool is_waking)
{
	apply_unrecorded_cpus(states, task, CPU_UNKNOWN, event->time);

	const struct wakeup *wakeup = EVENT_FIELDS(wakeup, event);
	enum task_state before = task->state;

	task->who.comm = wakeup->comm;
	task->who.prio = wakeup->prio;
	task->has_priority = true;
	task->waking_time = event->time;
	task->awaits_wakeup = is_waking;
	task->was_woken_on_cpu = is_waking && before == TASK_RUNNING;
	task->placement = unrecorded_cpus_place(&states->cpus, event, !is_waking);

	const struct expiry *expiry = timers_on_waking(&states->timers, wakeup->pid, event);

	waker_find(&task->waker, &states->interrupts, event, is_waking,
		   timers_show_cause(&states->timers, expiry, task->cpu, event),
		   logger_name(states, event));
	if (states->watcher->on_waking)
		states->watcher->on_waking(states->owner, task, expiry, event);
	/* A task that is on its CPU, or was preempted just before it slept, simply stays awake. */
	if (before == TASK_RUNNING || before == TASK_PREEMPTED)
		return;
	if (state_is_asleep(before)) {
		add_stay(states, task,
			 &(struct stay){ NULL, before, task->since, event->time, CPU_UNKNOWN,
					 true });
	} else {
		/* After an earlier waking it must have run and slept again, unseen. */
		task->is_surely_off_cpu = false;
		task->slept_unseen = before == TASK_UNKNOWN && task->cpu == CPU_UNKNOWN &&
				     first_blind_time(states, task->covered, event->time) == NEVER;
	}
	task->state = TASK_WOKEN;
	task->since = event->time;
}

static struct task *woken_task(struct task_states *states, const struct event *event)
{
	struct task *task = find_task(states, EVENT_FIELDS(wakeup, event)->pid, event->time);

	states->has_wakeups = true;
	if (task)
		apply_blind_times(states, task, event->time);
	return task;
}

static void on_waking(void *states, const struct event *event)
{
	struct task *task = woken_task(states, event);

	if (task)
		wake(states, task, event, true);
}

static void on_wakeup(void *state, const struct event *event)
{
	struct task_states *states = state;
	struct task *task = woken_task(states, event);

	if (!task)
		return;
	if (!task->awaits_wakeup) {
		wake(states, task, event, false);
		return;
	}
	task->awaits_wakeup = false;
	task->placement = unrecorded_cpus_place(&states->cpus, event, true);
	if (task->state == TASK_RUNNING)
		task->was_woken_on_cpu = false;
	else if (state_is_asleep(task->state))
		task->state = TASK_WOKEN;
}

/* If the last thread of that pid is still alive to us, its exit is missing and its end unknown. */
static void give_birth(struct task_states *states, int32_t pid, const char *comm, int32_t parent,
		       int64_t time)
{
	struct task *task = find_task(states, pid, time);

	if (!task)
		return;
	begin_life(task, pid, MAX(time, task->covered));
	task->who.comm = comm;
	task->state = TASK_WOKEN;
	task->is_surely_off_cpu = task->is_newborn = true;
	if (states->watcher->on_birth)
		states->watcher->on_birth(states->owner, pid, parent, time);
}

static void on_fork(void *states, const struct event *event)
{
	const struct fork *fork = EVENT_FIELDS(fork, event);

	give_birth(states, fork->child_pid, fork->child_comm, fork->parent_pid, event->time);
}

static void on_first_wakeup(void *state, const struct event *event)
{
	struct task_states *states = state;
	const struct wakeup *wakeup = EVENT_FIELDS(wakeup, event);
	const struct task *known = task_states_find(states, wakeup->pid);

	if (!known || !known->is_newborn || known->cpu != CPU_UNKNOWN)
		give_birth(states, wakeup->pid, wakeup->comm, event->pid ?: PID_UNKNOWN,
			   event->time);

	struct task *task = find_task(states, wakeup->pid, event->time);

	if (task)
		task->placement = unrecorded_cpus_place(&states->cpus, event, true);
}

static void on_setprio(void *state, const struct event *event)
{
	struct task_states *states = state;
	const struct priority_change *change = EVENT_FIELDS(priority_change, event);
	struct task *task = map_find(&states->tasks, MAP_KEY(change->pid));

	if (task) {
		task->who.prio = change->newprio;
		task->who.boosted =
			boosts_check(&states->runs.boosts, change->pid, change->newprio);
	}
}

static void on_gap(void *states, const struct event *event)
{
	time_ranges_add(&((struct task_states *)states)->gaps, event->time, event->gap.end);
}

static void on_suspend_or_resume(void *owner, int64_t time)
{
	struct task_states *states = owner;

	if (states->suspends.is_suspended)
		time_ranges_add(&states->suspended, time, NEVER);
	else
		states->suspended.at[states->suspended.count - 1].end = time;
}

const struct subscription task_state_events[] = {
	{ TRACKER(cpu_run_events, task_states, runs) },
	{ &sched_switch, on_switch },
	{ &sched_waking, on_waking },
	{ &sched_wakeup, on_wakeup },
	{ &sched_wakeup_new, on_first_wakeup, .is_optional = true },
	{ &sched_process_fork, on_fork, .is_optional = true },
	{ &sched_pi_setprio, on_setprio },
	{ NOTE_SUSPENDS(task_states, suspends) },
	{ GAPS, on_gap },
	{ NULL },
};

void task_states_init(struct task_states *states, const struct context *context,
		      const struct task_watcher *watcher, void *owner)
{
	*states = (struct task_states){ context, watcher, owner,
					.suspends = { on_suspend_or_resume, states } };
	map_init(&states->tasks, 1, sizeof(struct task));
	map_init(&states->deaths, 1, sizeof(int64_t));
	cpu_runs_init(&states->runs, context, on_run, states);
	unrecorded_cpus_init(&states->cpus, context);
	interrupts_init(&states->interrupts, context->recording);
	timers_init(&states->timers, context->recording, &states->interrupts);
}

void task_states_deinit(struct task_states *states)
{
	map_deinit(&states->tasks);
	map_deinit(&states->deaths);
	cpu_runs_deinit(&states->runs);
	unrecorded_cpus_deinit(&states->cpus);
	interrupts_deinit(&states->interrupts);
	timers_deinit(&states->timers);
	free(states->gaps.at);
	free(states->suspended.at);
}

void task_states_finish(struct task_states *states)
{
	int64_t last = states->context->recording->found.last;

	cpu_runs_finish(&states->runs);
	unrecorded_cpus_finish(&states->cpus);
	MAP_EACH(struct task, task, &states->tasks) {
		apply_blind_times(states, task, last);
		apply_unrecorded_cpus(states, task, CPU_UNKNOWN, last);
		if (is_known_to_wait(task))
			add_stay(states, task,
				 &(struct stay){ NULL, task->state, task->since, last, CPU_UNKNOWN,
						 .is_cut = true });
		cover_until(states, task, last);
	}
}

int64_t task_states_oldest_wait(const struct task_states *states, int64_t now)
{
	int64_t oldest = now;

	MAP_EACH(const struct task, task, &states->tasks) {
		bool may_wait = state_is_runnable(task->state) ||
				(state_is_asleep(task->state) && task->was_woken_on_cpu);

		if (may_wait && task->since < oldest &&
		    first_blind_time(states, task->since, now) == NEVER)
			oldest = task->since;
	}
	return oldest;
}
