#include "analyzer/explain/history.h"

static bool is_wanted(const struct history *history, int64_t start, int64_t end)
{
	return start < end && time_ranges_overlap(history->windows, start, end);
}

static struct thread_history *find_thread(struct history *history, int32_t pid)
{
	return map_insert(&history->threads, MAP_KEY(pid));
}

static void on_run(void *owner, const struct cpu_run *run)
{
	struct history *history = owner;
	struct cpu_history *cpu = VECTOR_REACH(&history->cpus, run->cpu);

	cpu->covered = run->end;
	/* Another task's record inside the run shows that a pair of switches is missing. */
	cpu->doubts_run = cpu->has_logger && !run->task.in_cokernel &&
			  (cpu->has_other_logger || cpu->logger != run->task.pid);
	if (!cpu->doubts_run && is_wanted(history, run->start, run->end)) {
		cpu_log_add_run(&cpu->runs, run);
		history->kept++;
	}
}

static int64_t went_idle(const struct history *history, unsigned int cpu)
{
	return waited_cpu(&history->states.cpus, cpu).went_idle;
}

/* No event dates a move, but a CPU that goes idle has no thread waiting on it. */
static void note_move(const struct history *history, const struct stay *stay,
		      struct past_stay *past)
{
	struct placement first = stay->state == TASK_PREEMPTED
					 ? (struct placement){ stay->start, stay->task->cpu, true }
					 : stay->task->placement;

	if (first.time < stay->start || first.cpu == CPU_UNKNOWN || first.cpu == stay->cpu)
		return;
	if (first.is_sure)
		past->moved_from = first.cpu;
	if (went_idle(history, stay->cpu) <= first.time)
		return;
	past->moved_after = went_idle(history, stay->cpu);
	past->first_cpu =
		went_idle(history, first.cpu) <= first.time ? past->moved_from : CPU_UNKNOWN;
}

/* The CPU of a wait that has no end, if the thread is known to be there; else CPU_UNKNOWN. */
static uint16_t cpu_waited_for(const struct history *history, const struct task *task)
{
	const struct placement *placement = &task->placement;
	bool is_sure = placement->is_sure || history->has_one_cpu;

	return is_sure && went_idle(history, placement->cpu) <= placement->time ? placement->cpu
										: CPU_UNKNOWN;
}

static void on_stay(void *owner, const struct stay *stay)
{
	struct history *history = owner;
	const struct task *task = stay->task;

	if (!is_wanted(history, stay->start, stay->end))
		return;

	struct thread_history *thread = find_thread(history, task->who.pid);
	struct past_stay past = { stay->start,
				  stay->end,
				  stay->state,
				  stay->cpu,
				  task->who,
				  stay->was_woken,
				  .moved_from = CPU_UNKNOWN };

	if (!task->has_priority)
		past.who.prio = INT32_MIN;
	if (stay->state == TASK_RUNNING && history->cpus.at[stay->cpu].doubts_run)
		past.state = TASK_UNKNOWN;
	if (state_is_runnable(stay->state) && stay->cpu != CPU_UNKNOWN)
		note_move(history, stay, &past);
	else if (state_is_runnable(stay->state) && history->is_finished &&
		 stay->end == history->states.context->recording->found.last)
		past.cpu = cpu_waited_for(history, task);
	if (stay->was_woken)
		past.reason = thread->latest;
	else if (state_is_asleep(stay->state) && stay->cpu != CPU_UNKNOWN)
		past.reason.blind_spot = BLIND_NO_WAKING;
	else if (stay->end == history->states.context->recording->found.last &&
		 history->is_finished && stay->state > TASK_RUNNING)
		past.reason.blind_spot =
			state_is_asleep(stay->state) ? BLIND_NEVER_WOKEN : BLIND_NEVER_RAN;
	*VECTOR_PUSH(&thread->stays) = past;
	history->kept++;
}

static void on_waking(void *owner, const struct task *task, const struct expiry *expiry,
		      const struct event *event)
{
	struct history *history = owner;
	struct cpu_history *cpu = VECTOR_REACH(&history->cpus, event->cpu);
	struct thread_history *thread = find_thread(history, task->who.pid);

	thread->latest = sleep_reason_of(&history->reasons, task, expiry, event);
	if (event->pid == PID_UNKNOWN)
		return;
	cpu->has_other_logger |= cpu->has_logger && cpu->logger != event->pid;
	cpu->has_logger = true;
	cpu->logger = event->pid;
}

/* Whoever waits for a thread that is not there yet waits for the one that makes it. */
static void on_birth(void *owner, int32_t pid, int32_t parent, int64_t time)
{
	struct history *history = owner;
	struct thread_history *thread = find_thread(history, pid);
	int64_t start = thread->stays.count ? thread->stays.at[thread->stays.count - 1].end : 0;

	timers_forget(&history->states.timers, pid);
	if (parent <= 0 || !is_wanted(history, start, time))
		return;
	*VECTOR_PUSH(&thread->stays) =
		(struct past_stay){ start,
				    time,
				    TASK_UNKNOWN,
				    CPU_UNKNOWN,
				    { .pid = pid, .prio = INT32_MIN },
				    .reason = { NOT_YET_BORN, .pid = parent } };
	history->kept++;
}

static void on_call(void *owner, unsigned int number, const struct handler *handler, int64_t end)
{
	struct history *history = owner;

	if (!is_wanted(history, handler->start, end))
		return;

	const struct task *task =
		handler->is_soft ? task_states_find(&history->states, handler->pid) : NULL;
	struct cpu_history *cpu = VECTOR_REACH(&history->cpus, number);

	/* A thread whose job it is to run softirqs is not held up by them: it is running. */
	if (task && interrupt_thread_of(task->who.comm) == SOFTIRQ_THREAD)
		return;
	VECTOR_EACH(part, &handler->own_times)
		cpu_log_add(&cpu->handlers, (struct occupant){ part->start, part->end,
							       handler->name, PID_UNKNOWN });
	history->kept += handler->own_times.count;
}

static void on_doubt(void *owner, unsigned int number, int64_t start, int64_t end)
{
	struct history *history = owner;

	if (!is_wanted(history, start, end))
		return;
	cpu_log_add(&VECTOR_REACH(&history->cpus, number)->handlers,
		    (struct occupant){ start, end, NULL, DOUBTFUL_HANDLER });
	history->kept++;
}

static void on_switch_or_gap(void *state, const struct event *event)
{
	struct cpu_history *cpu = VECTOR_REACH(&((struct history *)state)->cpus, event->cpu);

	cpu->has_logger = cpu->has_other_logger = false;
}

static void note_exit(void *state, const struct event *event)
{
	struct history *history = state;
	const struct task_switch *change = EVENT_FIELDS(task_switch, event);

	if (!is_wanted(history, event->time, event->time + 1))
		return;

	struct thread_history *next = map_find(&history->threads, MAP_KEY(change->next_pid));

	if (next)
		next->exited = 0;
	if (change->prev_state == SWITCH_DEAD)
		find_thread(history, change->prev_pid)->exited = event->time;
}

const struct subscription history_events[] = {
	{ TRACKER(task_state_events, history, states) },
	{ TRACKER(interrupt_events, history, states.interrupts) },
	{ TRACKER(timer_events, history, states.timers) },
	{ TRACKER(sleep_reason_events, history, reasons) },
	{ TRACKER(spin_events, history, spins) },
	{ &sched_switch, on_switch_or_gap },
	{ &sched_switch, note_exit },
	{ GAPS, on_switch_or_gap },
	{ NULL },
};

void history_forget(struct history *history, int64_t time)
{
	history->kept = 0;
	MAP_EACH(struct thread_history, thread, &history->threads) {
		VECTOR_FORGET(&thread->stays, time);
		history->kept += thread->stays.count;
		if (!thread->stays.count) {
			free(TAKE(thread->stays.at));
			thread->stays.capacity = 0;
		}
	}
	VECTOR_EACH(cpu, &history->cpus) {
		VECTOR_FORGET(&cpu->runs, time);
		VECTOR_FORGET(&cpu->handlers, time);
		history->kept += cpu->runs.count + cpu->handlers.count;
	}
	spins_forget(&history->spins, time);
}

void history_init(struct history *history, const struct context *context,
		  const struct time_ranges *windows)
{
	static const struct task_watcher watcher = { on_stay, on_run, on_waking,
						     .on_birth = on_birth };

	*history =
		(struct history){ windows,
				  .has_one_cpu = recorded_cpus(&context->recording->found) == 1 };
	task_states_init(&history->states, context, &watcher, history);
	history->states.interrupts.on_call = on_call;
	history->states.interrupts.on_doubt = on_doubt;
	history->states.interrupts.owner = history;
	sleep_reasons_init(&history->reasons, &history->states);
	spins_init(&history->spins, windows, &history->states);
	map_init(&history->threads, 1, sizeof(struct thread_history));
}

void history_finish(struct history *history)
{
	history->is_finished = true;
	task_states_finish(&history->states);
}

void history_deinit(struct history *history)
{
	MAP_EACH(struct thread_history, thread, &history->threads)
		free(thread->stays.at);
	VECTOR_EACH(cpu, &history->cpus) {
		free(cpu->runs.at);
		free(cpu->handlers.at);
	}
	free(history->cpus.at);
	map_deinit(&history->threads);
	spins_deinit(&history->spins);
	sleep_reasons_deinit(&history->reasons);
	task_states_deinit(&history->states);
}
