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
	int32_t losers[8]; /* the latest threads to lose it while runnable, since it was last idle
			    */
	size_t loser_count;
	struct time_range idle, unfair; /* its latest idle time, and run of UNFAIR_RUN */
	int32_t unfair_prio;
	int64_t ticked, probed;
	int32_t last_prio; /* of the task that its latest switch took off */
	bool was_taken; /* from that task, which did not leave of its own accord */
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

	if (!run->run.is_known)
		return;
	if (!run->task.pid) {
		cpu->idle = (struct time_range){ run->start, run->end };
	} else if (run->end - run->start >= UNFAIR_RUN && is_normal(run->task.prio)) {
		cpu->unfair = (struct time_range){ run->start, run->end };
		cpu->unfair_prio = run->task.prio;
	}
}

/* A real-time class has one limit. A normal task may be held back by a BPF scheduler too. */
static enum limit limit_by_class(const struct throttles *throttles, int32_t prio, int64_t start)
{
	if (!is_normal(prio))
		return is_deadline(prio) ? LIMIT_DEADLINE_RUNTIME : LIMIT_RT_RUNTIME;
	return throttles->refilled[LIMIT_CPU_MAX] > start ? LIMIT_CPU_MAX : LIMIT_UNKNOWN;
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
	cpu->losers[cpu->loser_count++ % COUNT_OF(cpu->losers)] = prev.pid;
	if (is_deadline(prev.prio) && !is_deadline(next.prio) && !is_stop_task(&next))
		thread->limit_at_switch = LIMIT_DEADLINE_RUNTIME;
	else if (is_normal(prev.prio) && cpu->probed && event->time - cpu->probed <= PROMPTLY)
		thread->limit_at_switch = LIMIT_CPU_MAX;
	else if (!next.pid)
		thread->limit_at_switch = LIMIT_UNKNOWN;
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

	cpu->last_prio = true_prio(change->prev_pid, change->prev_prio);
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
		return after <= TELLING_WAIT && is_normal(cpu->last_prio);
	/* A tick in the same moment could have ended the other task's slice as well. */
	if (after <= PROMPTLY && cpu->was_taken && cpu->ticked < refilled - PROMPTLY)
		return true;
	return after <= (refilled - wait->start) / 4 && cpu->unfair_prio >= wait->task.prio &&
	       MIN(cpu->unfair.end, refilled) - MAX(cpu->unfair.start, wait->start) >= UNFAIR_RUN;
}

/* The threads of a process mostly share a cgroup, so one that waits beside an idle CPU is too. */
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

static struct throttling judge_wait(struct throttles *throttles, const struct slice *wait)
{
	const struct thread *thread = wait->thread;
	int32_t prio = wait->task.prio;
	enum limit refillable = is_normal(prio) ? LIMIT_CPU_MAX : LIMIT_RT_RUNTIME;
	bool was_preempted =
		wait->stay.state == TASK_PREEMPTED && thread->preempted_at == wait->start;

	/* A BPF scheduler, or a move, may leave a CPU idle for a moment. No limit is that short. */
	if (wait->end - wait->start < PROMPTLY)
		return (struct throttling){ 0 };
	if (was_preempted && thread->limit_at_switch)
		return (struct throttling){ wait->start, wait->end, thread->limit_at_switch };
	if (wait->cpu == CPU_UNKNOWN)
		return (struct throttling){ 0 };

	const struct throttled_cpu *cpu = VECTOR_REACH(&throttles->cpus, wait->cpu);

	if (!is_deadline(prio) && was_ended_by_refill(throttles, cpu, wait, refillable))
		return (struct throttling){ wait->start, throttles->refilled[refillable],
					    refillable };
	/* If it went on elsewhere, its CPU went idle only because it had been moved. */
	if (was_preempted && thread->idle_beside >= wait->start &&
	    wait->cpu == thread->status.cpu &&
	    cpu->idle.end - MAX(cpu->idle.start, wait->start) >= TELLING_WAIT)
		return (struct throttling){ thread->idle_beside, wait->end, LIMIT_UNKNOWN };
	return is_normal(prio) && cpu->idle.end > wait->start
		       ? with_its_process(throttles, cpu, wait)
		       : (struct throttling){ 0 };
}

static void on_stay(void *state, const struct slice *stay)
{
	struct throttles *throttles = state;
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
	else if (state_is_runnable(stay->stay.state))
		*found = judge_wait(throttles, stay);
	if (found->limit == LIMIT_UNKNOWN)
		found->limit = limit_by_class(throttles, stay->task.prio, found->start);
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
