#include "analyzer/machine/task_states.h"

#include "analyzer/machine/stacks.h"

#define NEVER INT64_MAX

const char *const task_state_names[] = { "running", "woken",   "preempted", "sleeping",
					 "blocked", "stopped", NULL };

static void begin_life(struct thread *thread, int64_t time)
{
	thread->status = (struct task_status){
		.who = { .pid = thread->pid, .prio = FIRST_NORMAL_PRIO },
		.since = time,
		.covered = time,
		.cpu = CPU_UNKNOWN,
		.placement.cpu = CPU_UNKNOWN,
		.is_alive = true,
	};
}

/* A task that is new to us has lived since the recording began, unless its pid had a dead one. */
static void meet_task(const struct task_states *states, struct thread *thread, int64_t now)
{
	size_t word = thread->pid / 64;
	bool was_used = word < states->used_pids.count &&
			states->used_pids.at[word] >> thread->pid % 64 & 1;

	begin_life(thread,
		   was_used ? MAX(now, thread->status.covered) : states->context->first_record);
}

/* THREAD may be NULL. */
static inline struct task_status *status_of(const struct task_states *states, struct thread *thread,
					    int64_t now)
{
	if (thread && !thread->status.is_alive)
		meet_task(states, thread, now);
	return thread ? &thread->status : NULL;
}

/* NULL for the idle task. */
static inline struct task_status *find_task(struct task_states *states, int32_t pid, int64_t now)
{
	return status_of(states, threads_get(states->threads, pid), now);
}

static inline struct thread *thread_of(struct task_status *task)
{
	return (struct thread *)(void *)((char *)task - offsetof(struct thread, status));
}

enum stay_trait {
	STAY_WAS_WOKEN = 1,
	STAY_IS_CUT = 2,
};

ALWAYS_INLINE void hand_over(const struct task_states *states, struct task_status *task,
			     enum task_state state, int64_t end, unsigned int cpu,
			     unsigned int traits)
{
	bool has_stack = state > TASK_RUNNING && task->is_surely_off_cpu;
	struct slice slice;

	if (!is_watched(states->watchers, SLICE_STAY))
		return;
	slice_init(&slice, SLICE_STAY, task->covered, end, cpu, thread_of(task));
	sched_task_set(&slice.task, task->who);
	slice.stay.stack = has_stack ? task->stack : NULL;
	slice.stay.waker_name = task->waker.name;
	slice.stay.waker_pid = task->waker.pid;
	slice.stay.waker = task->waker.kind;
	slice.stay.is_soft_waker = task->waker.is_soft;
	slice.stay.waker_lacks_context = task->waker.lacks_context;
	slice.stay.state = state;
	slice.stay.has_priority = task->has_priority;
	slice.stay.was_woken = traits & STAY_WAS_WOKEN;
	slice.stay.is_cut = traits & STAY_IS_CUT;
	slice.stay.has_migrated = state == TASK_RUNNING && task->has_migrated;
	hand_out(states->watchers, &slice);
}

/*
 * Unknown time is handed over only when the next known stay is, because a CPU's first switch may
 * still show that the task was running all along.
 */
static void add_unknown_stay(const struct task_states *states, struct task_status *task,
			     int64_t end)
{
	hand_over(states, task, TASK_UNKNOWN, end, CPU_UNKNOWN,
		  task->slept_unseen && task->waking_time == end ? STAY_WAS_WOKEN : 0);
	task->covered = end;
}

static inline void cover_until(const struct task_states *states, struct task_status *task,
			       int64_t time)
{
	if (task->covered < time)
		add_unknown_stay(states, task, time);
	task->slept_unseen = false;
}

static void add_stay(const struct task_states *states, struct task_status *task,
		     enum task_state state, struct time_range time, unsigned int cpu,
		     unsigned int traits)
{
	cover_until(states, task, time.start);
	if (time.end < task->covered)
		return;
	hand_over(states, task, state, time.end, cpu, traits);
	task->covered = time.end;
}

/* Ends the state that TASK has had since `since`. */
static inline void end_stay(const struct task_states *states, struct task_status *task, int64_t end,
			    unsigned int cpu, unsigned int traits)
{
	add_stay(states, task, task->state, (struct time_range){ task->since, end }, cpu, traits);
}

/* Tells live watchers of a moment in TASK's life. SLICE has what belongs to its KIND. */
static inline void announce(const struct task_states *states, struct task_status *task,
			    enum slice_kind kind, int64_t time, struct slice *slice)
{
	slice_init(slice, kind, time, time, task->cpu, thread_of(task));
	hand_out(states->watchers, slice);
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

static bool is_known_to_wait(const struct task_status *task)
{
	return task->state > TASK_RUNNING && task->is_surely_off_cpu;
}

static void lose_track(struct task_status *task)
{
	task->state = TASK_UNKNOWN;
	task->awaits_wakeup = task->slept_unseen = false;
	task->cpu = CPU_UNKNOWN;
}

static bool may_have_left(const struct task_states *states, const struct task_status *task,
			  unsigned int last_cpu)
{
	return states->cpus.any && state_is_runnable(task->state) &&
	       may_have_run_unseen(&states->cpus, &task->placement, last_cpu);
}

/* TASK shows at NOW. LAST_CPU is the one that it gets then, or CPU_UNKNOWN. */
static inline void apply_unrecorded_cpus(const struct task_states *states, struct task_status *task,
					 unsigned int last_cpu, int64_t now)
{
	if (!may_have_left(states, task, last_cpu))
		return;
	lose_track(task);
	task->unseen_until = now;
}

bool task_states_lost_sight(const struct task_states *states, const struct task_status *task,
			    int64_t start)
{
	return task->unseen_until > start || may_have_left(states, task, CPU_UNKNOWN);
}

enum task_state task_states_now(const struct task_states *states, const struct task_status *task,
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
static inline void apply_blind_times(const struct task_states *states, struct task_status *task,
				     int64_t now)
{
	if (task->state <= TASK_RUNNING || !(states->gaps.count | states->suspended.count))
		return;

	int64_t blind = first_blind_time(states, task->since, now);

	if (blind == NEVER)
		return;
	if (is_known_to_wait(task) && blind > task->since &&
	    !may_have_left(states, task, CPU_UNKNOWN))
		end_stay(states, task, blind, CPU_UNKNOWN, STAY_IS_CUT);
	lose_track(task);
}

/* TASK, which was woken, gets CPU at NOW. With CPU_UNKNOWN, its switch-in has not come. */
static void end_wakeup(const struct task_states *states, struct task_status *task, int64_t now,
		       unsigned int cpu, bool is_at_end)
{
	struct slice slice;

	task->awaits_cpu = false;
	if (!is_watched(states->watchers, SLICE_WAKEUP))
		return;
	slice_init(&slice, SLICE_WAKEUP, task->woken, now, cpu, thread_of(task));
	sched_task_set(&slice.task, task->who);
	slice.wakeup.flaw =
		states->cpus.any && may_have_run_unseen(&states->cpus, &task->placement, cpu)
			? WAKEUP_ON_UNRECORDED_CPU
		: task_states_has_gap(states, task->woken, now)	    ? WAKEUP_ACROSS_GAP
		: task_states_has_suspend(states, task->woken, now) ? WAKEUP_ACROSS_SUSPEND
								    : WAKEUP_IS_WHOLE;
	slice.wakeup.lifted = task->lifted;
	slice.wakeup.prio_before = task->prio_before;
	slice.wakeup.is_at_end = is_at_end;
	slice.wakeup.has_switched = thread_of(task)->last_switch != INT64_MIN;
	/* A task that no switch has named may be running, unless its CPU has had a switch. */
	slice.wakeup.is_sure = task->was_woken_off_cpu ||
			       (is_at_end && !slice.wakeup.has_switched &&
				waited_cpu(&states->cpus, task->placement.cpu).has_switched);
	hand_out(states->watchers, &slice);
}

/* What happens to TASK at NOW shows that the switch-in after any earlier waking is missing. */
static inline void give_up_wakeup(const struct task_states *states, struct task_status *task,
				  int64_t now)
{
	if (task->awaits_cpu)
		end_wakeup(states, task, now, CPU_UNKNOWN, false);
}

static void on_run(void *state, const struct slice *run)
{
	struct task_states *states = state;
	struct task_status *task = status_of(states, run->thread, run->start);

	if (!task)
		return;
	apply_blind_times(states, task, run->end);
	sched_task_set(&task->who, run->task);
	task->has_priority = true;
	task->slept_unseen = false;
	add_stay(states, task, TASK_RUNNING, (struct time_range){ run->start, run->end }, run->cpu,
		 0);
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
	struct task_status *task = find_task(states, change->prev_pid, event->time);

	if (!task)
		return;
	/* If it seems to be waiting, its switch-in went missing, and only a gap says when. */
	apply_blind_times(states, task, event->time);
	give_up_wakeup(states, task, event->time);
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
	/* If it was woken on its way to sleep, that waking is going to bring it back. */
	task->was_woken_on_cpu &= !task->has_left_cpu;
	task->awaits_cpu = task->was_woken_on_cpu && state_is_asleep(task->state);
	task->woken = event->time;
	task->was_woken_off_cpu = false;
	task->is_surely_off_cpu = task->has_left_cpu = true;
	task->is_newborn = false;
	task->stack = states->context->stack->kept;
	if (change->prev_state != SWITCH_DEAD)
		return;
	task->is_alive = false;
	*VECTOR_REACH(&states->used_pids, task->who.pid / 64) |= 1ULL << task->who.pid % 64;
}

static void switch_in(struct task_states *states, const struct event *event)
{
	struct sched_task next = switched_in(event);
	struct task_status *task = find_task(states, next.pid, event->time);

	if (!task)
		return;
	apply_blind_times(states, task, event->time);
	apply_unrecorded_cpus(states, task, event->cpu, event->time);
	next.boosted = thread_check_boost(thread_of(task), next.prio);
	sched_task_set(&task->who, next);
	task->has_priority = true;

	/* It was woken on its way to sleep, and that waking has brought it back. */
	struct slice slice;

	slice.was_raced =
		task->state > TASK_RUNNING && task->was_woken_on_cpu && task->has_left_cpu;
	if (slice.was_raced && state_is_asleep(task->state))
		task->state = TASK_WOKEN;
	if (task->state > TASK_RUNNING)
		end_stay(states, task, event->time, event->cpu, 0);
	if (task->awaits_cpu)
		end_wakeup(states, task, event->time, event->cpu, false);
	task->has_migrated = task->cpu != CPU_UNKNOWN && task->cpu != event->cpu;
	task->state = TASK_RUNNING;
	task->since = event->time;
	task->cpu = event->cpu;
	task->awaits_wakeup = task->was_woken_on_cpu = task->has_left_cpu = false;
	announce(states, task, SLICE_SWITCH_IN, event->time, &slice);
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
	const struct task_status *logger = threads_status(states->threads, event->pid);
	const char *const *saved;

	if (logger && logger->who.comm)
		return logger->who.comm;
	saved = event->comm
			? NULL
			: map_find(&states->context->recording->saved_comms, MAP_KEY(event->pid));
	return saved ? *saved : event->comm;
}

static void find_waker(struct task_states *states, struct task_status *task,
		       const struct event *event, bool is_waking)
{
	const struct expiry *expiry = timers_on_waking(states->timers, task->who.pid, event);
	struct slice slice;

	if (states->interrupts) {
		const struct expiry *cause = expiry_unless_stale(states->interrupts, expiry, event);

		waker_find(
			&task->waker, states->interrupts, event, is_waking,
			timers_show_cause(states->timers, cause, task->who.pid, task->cpu, event),
			logger_name(states, event), task->who.comm);
	}
	slice.waking.expiry = expiry;
	slice.waking.event = event;
	announce(states, task, SLICE_WAKING, event->time, &slice);
}

static void wake(struct task_states *states, struct task_status *task, const struct event *event,
		 bool is_waking)
{
	apply_unrecorded_cpus(states, task, CPU_UNKNOWN, event->time);

	const struct wakeup *wakeup = EVENT_FIELDS(wakeup, event);
	enum task_state before = task->state;

	/* A gap between a sched_waking and its sched_wakeup does not make the wait begin anew. */
	if (is_waking || !task->awaits_cpu || task->placement.is_sure) {
		give_up_wakeup(states, task, event->time);
		task->awaits_cpu = before != TASK_RUNNING;
		task->woken = event->time;
		task->was_woken_off_cpu = task->has_left_cpu;
	}
	task->who.comm = wakeup->comm;
	task->who.prio = wakeup->prio;
	task->has_priority = true;
	task->waking_time = event->time;
	task->awaits_wakeup = is_waking;
	task->was_woken_on_cpu = is_waking && !task->has_left_cpu && !task->is_newborn;
	task->placement = unrecorded_cpus_place(&states->cpus, event, !is_waking);
	if (states->timers)
		find_waker(states, task, event, is_waking);
	/* A task that is on its CPU, or was preempted just before it slept, simply stays awake. */
	if (before == TASK_RUNNING || before == TASK_PREEMPTED)
		return;
	if (state_is_asleep(before)) {
		end_stay(states, task, event->time, CPU_UNKNOWN, STAY_WAS_WOKEN);
	} else {
		/* After an earlier waking it must have run and slept again, unseen. */
		task->is_surely_off_cpu = false;
		task->slept_unseen = before == TASK_UNKNOWN && task->cpu == CPU_UNKNOWN &&
				     first_blind_time(states, task->covered, event->time) == NEVER;
	}
	task->state = TASK_WOKEN;
	task->since = event->time;
}

static struct task_status *woken_task(struct task_states *states, const struct event *event)
{
	struct task_status *task = find_task(states, EVENT_FIELDS(wakeup, event)->pid, event->time);

	states->has_wakeups = true;
	if (task)
		apply_blind_times(states, task, event->time);
	return task;
}

static void on_waking(void *states, const struct event *event)
{
	struct task_status *task = woken_task(states, event);

	if (task)
		wake(states, task, event, true);
}

static void on_wakeup(void *state, const struct event *event)
{
	struct task_states *states = state;
	struct task_status *task = woken_task(states, event);

	if (!task)
		return;
	if (!task->awaits_wakeup) {
		wake(states, task, event, false);
		return;
	}
	task->awaits_wakeup = false;
	task->placement = unrecorded_cpus_place(&states->cpus, event, true);
	if (!task->has_left_cpu)
		task->was_woken_on_cpu = false;
	else if (state_is_asleep(task->state))
		task->state = TASK_WOKEN;
}

/* If the last thread of that pid is still alive to us, its exit is missing and its end unknown. */
static void give_birth(struct task_states *states, int32_t pid, const char *comm, int32_t parent,
		       int64_t time)
{
	struct task_status *task = find_task(states, pid, time);

	if (!task)
		return;
	give_up_wakeup(states, task, time);
	begin_life(thread_of(task), MAX(time, task->covered));
	task->who.comm = comm;
	task->state = TASK_WOKEN;
	task->is_surely_off_cpu = task->is_newborn = true;
	announce(states, task, SLICE_BIRTH, time, &(struct slice){ .parent = parent });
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
	const struct task_status *known = threads_status(states->threads, wakeup->pid);

	if (!known || !known->is_newborn || known->cpu != CPU_UNKNOWN)
		give_birth(states, wakeup->pid, wakeup->comm, event->pid ?: PID_UNKNOWN,
			   event->time);

	struct task_status *task = find_task(states, wakeup->pid, event->time);

	if (task)
		task->placement = unrecorded_cpus_place(&states->cpus, event, true);
}

static void on_setprio(void *state, const struct event *event)
{
	struct task_states *states = state;
	const struct priority_change *change = EVENT_FIELDS(priority_change, event);
	struct thread *thread = threads_find(states->threads, change->pid);

	if (!thread)
		return;
	thread->status.who.prio = change->newprio;
	thread->status.who.boosted = thread_check_boost(thread, change->newprio);
	if (change->oldprio >= FIRST_NORMAL_PRIO && change->newprio < FIRST_NORMAL_PRIO) {
		thread->status.lifted = event->time;
		thread->status.prio_before = change->oldprio;
	}
}

static void on_gap(void *states, const struct event *event)
{
	time_ranges_add(&((struct task_states *)states)->gaps, event->time, event->gap.end);
}

static void on_suspend_or_resume(void *state, const struct slice *change)
{
	struct task_states *states = state;

	if (change->is_suspended)
		time_ranges_add(&states->suspended, change->end, NEVER);
	else
		states->suspended.at[states->suspended.count - 1].end = change->end;
}

const struct subscription task_state_events[] = {
	{ RUNS(on_run) },
	{ &sched_switch, on_switch },
	{ &sched_waking, on_waking },
	{ &sched_wakeup, on_wakeup },
	{ &sched_wakeup_new, on_first_wakeup, .is_optional = true },
	{ &sched_process_fork, on_fork, .is_optional = true },
	{ &sched_pi_setprio, on_setprio },
	{ SUSPENDS(on_suspend_or_resume) },
	{ GAPS, on_gap },
	{ NULL },
};

void task_states_deinit(struct task_states *states)
{
	free(states->cpus.cpus.at);
	free(states->used_pids.at);
	free(states->gaps.at);
	free(states->suspended.at);
}

void task_states_finish(struct task_states *states)
{
	int64_t last = states->context->recording->found.last;

	unrecorded_cpus_finish(&states->cpus);
	MAP_EACH(struct thread *, thread, &states->threads->by_pid) {
		struct task_status *task = &(*thread)->status;

		if (!task->is_alive)
			continue;
		if (task->awaits_cpu)
			end_wakeup(states, task, last, CPU_UNKNOWN, true);
		apply_blind_times(states, task, last);
		apply_unrecorded_cpus(states, task, CPU_UNKNOWN, last);
		if (is_known_to_wait(task))
			end_stay(states, task, last, CPU_UNKNOWN, STAY_IS_CUT);
		cover_until(states, task, last);
	}
}

int64_t task_states_oldest_wait(const struct task_states *states, int64_t now)
{
	int64_t oldest = now;

	MAP_EACH(struct thread *, thread, &states->threads->by_pid) {
		const struct task_status *task = &(*thread)->status;
		bool may_wait = state_is_runnable(task->state) ||
				(state_is_asleep(task->state) && task->was_woken_on_cpu);

		if (may_wait && task->since < oldest &&
		    first_blind_time(states, task->since, now) == NEVER)
			oldest = task->since;
	}
	return oldest;
}
