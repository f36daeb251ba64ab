#include "analyzer/machine/throttles.h"

#include "analyzer/machine/stacks.h"
#include "util/text.h"

/* A thread that gets its CPU within this time of a timer's expiry has it from that timer. */
#define PROMPTLY (300 * NS_PER_US)
/* A shorter wait is as likely to end near such an expiry by chance. */
#define TELLING_WAIT (2 * NS_PER_MS)
#define TICK_TIMER LIMITS

const char *const limit_names[LIMITS] = {
	[LIMIT_CPU_MAX] = "cpu.max", "memory.high", "deadline runtime", "rt runtime"
};

/* A kprobe, in whichever group. The function may decline, but then no switch follows at once. */
static const struct tracepoint throttle_cfs_rq = { NULL, "throttle_cfs_rq", NO_FIELDS,
						   TRACEPOINT_RARE };

struct throttled_cpu {
	/* The latest threads to lose it while runnable, since it was last idle. */
	int32_t losers[8];
	size_t loser_count;
	struct time_range idle, unfair; /* its latest idle time, and run of UNFAIR_RUN */
	int32_t unfair_prio;
	int64_t ticked, probed;
	int64_t last_fair; /* the end of its latest run of a normal task, or of idle time */
	/* When a real-time thread lost it to a normal task, if none has run since; or 0. */
	int64_t displaced;
	bool was_taken; /* by its latest switch, from a task that did not leave of its own accord */
};

static bool is_deadline(int32_t prio)
{
	return prio < 0;
}

static bool is_normal(int32_t prio)
{
	return prio >= FIRST_NORMAL_PRIO;
}

static int limit_of_timer(const char *function)
{
	if (text_after(function, "sched_cfs_period_timer") ||
	    text_after(function, "sched_cfs_slack_timer"))
		return LIMIT_CPU_MAX;
	if (text_after(function, "sched_rt_period_timer"))
		return LIMIT_RT_RUNTIME;
	return text_after(function, "tick_") ? TICK_TIMER : LIMIT_NONE;
}

static int limit_of_stack(const char *stack)
{
	if (strstr(stack, "mem_cgroup_handle_over_high"))
		return LIMIT_MEMORY_HIGH;
	return strstr(stack, "throttle_cfs_rq_work") ? LIMIT_CPU_MAX : LIMIT_NONE;
}

static void on_expiry(void *state, const struct event *event)
{
	struct throttles *throttles = state;
	const char *function = EVENT_FIELDS(timer_expiry, event)->function;
	int limit = function
			    ? MEMO(&throttles->kinds, (uintptr_t)function, limit_of_timer(function))
			    : LIMIT_NONE;

	if (limit == TICK_TIMER)
		VECTOR_REACH(&throttles->cpus, event->cpu)->ticked = event->time;
	else
		throttles->refilled[limit] = event->time;
}

static void on_probe(void *throttles, const struct event *event)
{
	VECTOR_REACH(&((struct throttles *)throttles)->cpus, event->cpu)->probed = event->time;
}

static void on_run(void *state, const struct slice *run)
{
	struct throttles *throttles = state;
	struct throttled_cpu *cpu = VECTOR_REACH(&throttles->cpus, run->cpu);

	if (!run->run.is_known || is_normal(run->task.prio))
		cpu->last_fair = run->end;
	else if (!is_deadline(run->task.prio) && !is_stop_task(&run->task))
		cpu->displaced = 0;
	if (!run->run.is_known)
		return;
	if (!run->task.pid) {
		cpu->idle = (struct time_range){ run->start, run->end };
	} else if (run->end - run->start >= UNFAIR_RUN && is_normal(run->task.prio)) {
		cpu->unfair = (struct time_range){ run->start, run->end };
		cpu->unfair_prio = run->task.prio;
	}
}

/* NULL if the recording does not tell the process of PID. */
static struct throttled_process *slot_of(struct throttles *throttles, int32_t pid, int32_t *tgid)
{
	*tgid = processes_find(throttles->processes, pid);
	return *tgid > 0 ? &throttles->throttled[*tgid % COUNT_OF(throttles->throttled)] : NULL;
}

static void tell_process(struct throttles *throttles, int32_t pid, struct throttling throttling)
{
	int32_t tgid;
	struct throttled_process *slot = slot_of(throttles, pid, &tgid);

	if (slot)
		*slot = (struct throttled_process){ tgid, pid, throttling };
}

static void note_loser(struct throttles *throttles, struct throttled_cpu *cpu,
		       const struct event *event)
{
	struct sched_task prev = switched_out(event), next = switched_in(event);
	struct thread *thread = threads_get(throttles->states->threads, prev.pid);

	if (!thread)
		return;
	thread->preempted_at = event->time;
	thread->idle_beside = 0;
	thread->limit_at_switch = LIMIT_NONE;
	/* One that is woken just as it falls asleep seems runnable, and needs no refill. */
	if (thread->status.was_woken_on_cpu)
		return;
	if (is_normal(prev.prio))
		cpu->losers[cpu->loser_count++ % COUNT_OF(cpu->losers)] = prev.pid;
	else if (!is_deadline(prev.prio) && is_normal(next.prio))
		cpu->displaced = event->time;
	if (is_deadline(prev.prio) && !is_deadline(next.prio) && !is_stop_task(&next))
		thread->limit_at_switch = LIMIT_DEADLINE_RUNTIME;
	else if (is_normal(prev.prio) && cpu->probed && event->time - cpu->probed <= PROMPTLY)
		thread->limit_at_switch = LIMIT_CPU_MAX;
	else if (!next.pid)
		thread->limit_at_switch = is_normal(prev.prio) ? LIMIT_UNKNOWN : LIMIT_RT_RUNTIME;
	if (thread->limit_at_switch && is_normal(prev.prio))
		tell_process(
			throttles, prev.pid,
			(struct throttling){ event->time, INT64_MAX, thread->limit_at_switch });
}

/* This comes before the states' own handler, which hands out the wait that the switch ends. */
static void on_switch(void *state, const struct event *event)
{
	struct throttles *throttles = state;
	const struct task_switch *change = EVENT_FIELDS(task_switch, event);
	struct throttled_cpu *cpu = VECTOR_REACH(&throttles->cpus, event->cpu);

	cpu->was_taken = !change->prev_pid || change->prev_state == SWITCH_RUNNABLE;
	if (change->prev_state == SWITCH_RUNNABLE)
		note_loser(throttles, cpu, event);
	if (change->next_pid)
		return;
	for (size_t i = 0; i < MIN(cpu->loser_count, COUNT_OF(cpu->losers)); i++) {
		struct thread *thread = threads_find(throttles->states->threads, cpu->losers[i]);

		if (thread && !thread->idle_beside && thread->status.cpu == event->cpu)
			thread->idle_beside = event->time;
	}
	cpu->loser_count = 0;
}

/* Whether the timer that lifts LIMIT ended WAIT, although another task had the CPU until then. */
static bool was_ended_by_refill(const struct throttles *throttles, const struct throttled_cpu *cpu,
				const struct slice *wait, enum limit limit)
{
	int64_t refilled = throttles->refilled[limit], after = wait->end - refilled;

	if (refilled - wait->start < TELLING_WAIT)
		return false;
	if (limit == LIMIT_RT_RUNTIME)
		return after <= TELLING_WAIT && cpu->displaced && cpu->displaced < refilled;
	/* A tick in the same moment could have ended the other task's slice as well. */
	if (after <= PROMPTLY && cpu->was_taken && cpu->ticked < refilled - PROMPTLY)
		return true;
	return after <= MIN(UNFAIR_RUN, (refilled - wait->start) / 2) &&
	       cpu->unfair_prio >= wait->task.prio && refilled - cpu->unfair.end <= UNFAIR_RUN &&
	       MIN(cpu->unfair.end, refilled) - MAX(cpu->unfair.start, wait->start) >= UNFAIR_RUN;
}

/*
 * The threads of a process mostly share a cgroup. So while one of them is throttled, another that
 * waits for an idle CPU is taken to be throttled too.
 */
static struct throttling with_its_process(struct throttles *throttles,
					  const struct throttled_cpu *cpu, const struct slice *wait)
{
	int32_t tgid;
	const struct throttled_process *slot = slot_of(throttles, wait->task.pid, &tgid);

	if (!slot || slot->tgid != tgid || slot->pid == wait->task.pid)
		return (struct throttling){ 0 };

	const struct task_status *peer = threads_status(throttles->states->threads, slot->pid);
	struct throttling both = { MAX(slot->throttling.start, wait->start),
				   MIN(slot->throttling.end, wait->end), slot->throttling.limit };

	/* Its own end may have been lost. */
	if (slot->throttling.end == INT64_MAX &&
	    (!peer || peer->since != slot->throttling.start ||
	     task_states_now(throttles->states, peer, wait->end) != TASK_PREEMPTED))
		return (struct throttling){ 0 };
	if (MIN(both.end, cpu->idle.end) - MAX(both.start, cpu->idle.start) < PROMPTLY)
		return (struct throttling){ 0 };
	return both;
}

static struct throttling judge_wait(struct throttles *throttles, const struct throttled_cpu *cpu,
				    const struct slice *wait)
{
	const struct thread *thread = wait->thread;
	int32_t prio = wait->task.prio;
	enum limit refillable = is_normal(prio) ? LIMIT_CPU_MAX : LIMIT_RT_RUNTIME;
	enum limit at_switch = thread->limit_at_switch;
	bool was_preempted = wait->stay.state == TASK_PREEMPTED &&
			     thread->preempted_at == wait->start &&
			     thread->status.waking_time < wait->start;
	/* A thread that moved to a busy CPU leaves its old one idle without being throttled. */
	bool was_moved = cpu && wait->cpu != thread->status.cpu && cpu->idle.end != wait->end &&
			 throttles->refilled[LIMIT_CPU_MAX] <= wait->start;

	if (was_preempted && at_switch && !(at_switch == LIMIT_UNKNOWN && was_moved))
		return (struct throttling){ wait->start, wait->end, at_switch };
	if (!cpu || is_deadline(prio))
		return (struct throttling){ 0 };
	if (was_ended_by_refill(throttles, cpu, wait, refillable))
		return (struct throttling){ is_normal(prio) ? wait->start
							    : MAX(wait->start, cpu->displaced),
					    throttles->refilled[refillable], refillable };
	if (!is_normal(prio) || cpu->idle.end <= wait->start)
		return (struct throttling){ 0 };
	/* With more CPUs it may have been moved away and back, so it takes a period timer. */
	if ((throttles->cpus.count == 1 || throttles->refilled[LIMIT_CPU_MAX] > wait->start) &&
	    was_preempted && thread->idle_beside >= wait->start &&
	    wait->cpu == thread->status.cpu &&
	    cpu->idle.end - MAX(cpu->idle.start, wait->start) >= TELLING_WAIT)
		return (struct throttling){ thread->idle_beside, wait->end, LIMIT_UNKNOWN };
	return with_its_process(throttles, cpu, wait);
}

/* Others may still keep a normal thread off CPU after its throttling. Then they are the cause. */
static void end_before_others(const struct throttles *throttles, const struct throttled_cpu *cpu,
			      struct throttling *found)
{
	int64_t refilled = throttles->refilled[LIMIT_CPU_MAX];

	if (refilled > found->start && found->end - refilled >= TELLING_WAIT &&
	    cpu->idle.end <= refilled + PROMPTLY)
		found->end = refilled;
	if (found->end - cpu->last_fair >= TELLING_WAIT)
		found->end = cpu->last_fair;
	if (found->end <= found->start)
		found->limit = LIMIT_NONE;
}

static void on_stay(void *state, const struct slice *stay)
{
	struct throttles *throttles = state;
	const struct throttled_cpu *cpu =
		stay->cpu < throttles->cpus.count ? &throttles->cpus.at[stay->cpu] : NULL;
	struct throttling *found = &stay->thread->throttling;
	const char *stack = stay->stay.stack ? stay->stay.stack->frames : NULL;
	enum limit by_stack =
		stack && stay->stay.state != TASK_WOKEN
			? MEMO(&throttles->kinds, (uintptr_t)stack, limit_of_stack(stack))
			: LIMIT_NONE;

	found->limit = LIMIT_NONE;
	/* Reclaim runs under the same function, and may be preempted or wait for a disk there. */
	if (by_stack == LIMIT_MEMORY_HIGH
		    ? stay->stay.state == TASK_BLOCKED && !strstr(stack, "try_to_free")
		    : by_stack)
		*found = (struct throttling){ stay->start, stay->end, by_stack };
	/* A BPF scheduler, or a move, may leave a CPU idle for a moment. No limit is that short. */
	else if (state_is_runnable(stay->stay.state) && stay->end - stay->start >= PROMPTLY)
		*found = judge_wait(throttles, cpu, stay);
	if (found->limit == LIMIT_UNKNOWN && throttles->refilled[LIMIT_CPU_MAX] > found->start)
		found->limit = LIMIT_CPU_MAX;
	if (cpu && (found->limit == LIMIT_UNKNOWN || found->limit == LIMIT_CPU_MAX))
		end_before_others(throttles, cpu, found);
	if (found->limit && stay->stay.state == TASK_PREEMPTED && is_normal(stay->task.prio))
		tell_process(throttles, stay->task.pid, *found);
}

const struct subscription throttle_events[] = {
	{ &sched_switch, on_switch },
	{ &hrtimer_expire_entry, on_expiry },
	{ &throttle_cfs_rq, on_probe },
	{ RUNS(on_run) },
	{ STAYS(on_stay), .wants_stacks = true },
	{ .part = process_events },
	{ NULL },
};
