#include "analyzer/timeline/recorder.h"

#include "analyzer/timeline/labels.h"
#include "analyzer/timeline/lock_waits.h"

struct recorder {
	struct labels labels;
	struct timeline *timeline;
	const struct machine *machine;
	struct lock_waits locks;
	int64_t stay_start; /* of the running stay that the next run is; else INT64_MAX */
	bool has_ended;
};

static inline struct entry *add_slice(const struct recorder *recorder, enum timeline_kind kind,
				      const struct slice *slice, enum task_state state)
{
	struct entry *entry =
		timeline_add(recorder->timeline, kind, slice->task.pid, slice->start, slice->end);

	entry->who.comm = slice->task.comm;
	entry->who.prio = slice->task.prio;
	entry->cpu = slice->cpu;
	entry->state = state;
	entry->cgroup = thread_cgroup(&recorder->labels.machine->cgroups, slice->thread,
				      slice->start, NULL);
	return entry;
}

static void on_run(void *state, const struct slice *run)
{
	struct recorder *recorder = state;
	int64_t stay_start = recorder->stay_start;

	if (!run->run.is_known) {
		timeline_add(recorder->timeline, ENTRY_UNKNOWN_RUN, PID_UNKNOWN, run->start,
			     run->end)
			->cpu = run->cpu;
		return;
	}
	recorder->stay_start = INT64_MAX;
	add_slice(recorder, stay_start == run->start ? ENTRY_RUN_AND_STAY : ENTRY_RUN, run,
		  TASK_RUNNING);
	if (run->start < stay_start && stay_start < run->end)
		add_slice(recorder, ENTRY_STAY, run, TASK_RUNNING)->start = stay_start;
}

static int64_t went_idle(const struct recorder *recorder, unsigned int cpu)
{
	return waited_cpu(&recorder->machine->states.cpus, cpu).went_idle;
}

/* No event dates a move, but a CPU that goes idle has no thread waiting on it. */
static void note_move(const struct recorder *recorder, const struct task_status *task,
		      struct entry *wait)
{
	struct placement first = wait->state == TASK_PREEMPTED
					 ? (struct placement){ wait->start, task->cpu, true }
					 : task->placement;

	wait->move.from = CPU_UNKNOWN;
	if (first.time < wait->start || first.cpu == CPU_UNKNOWN || first.cpu == wait->cpu)
		return;
	if (first.is_sure)
		wait->move.from = first.cpu;
	if (went_idle(recorder, wait->cpu) <= first.time)
		return;
	wait->move.after = went_idle(recorder, wait->cpu);
	wait->move.first_cpu =
		went_idle(recorder, first.cpu) <= first.time ? wait->move.from : CPU_UNKNOWN;
}

/* STAY lasts to the end of the recording. A wait is put on a CPU if it is known to be there. */
static void note_unended(const struct recorder *recorder, const struct placement *placement,
			 struct entry *stay)
{
	bool is_placed = placement->is_sure ||
			 recorded_cpus(&recorder->machine->context.recording->found) == 1;

	if (state_is_asleep(stay->state)) {
		stay->reason.pid = lock_waits_owner(&recorder->locks, stay->who.pid);
		stay->reason.kind = stay->reason.pid ? SLEEPS_FOR_OWNER : SLEPT_FOR_UNKNOWN;
		stay->reason.blind_spot = BLIND_NEVER_WOKEN;
	} else if (is_placed && placement->cpu != CPU_UNKNOWN &&
		   went_idle(recorder, placement->cpu) <= placement->time) {
		stay->cpu = placement->cpu;
		stay->move.from = CPU_UNKNOWN;
	} else {
		stay->reason.blind_spot = BLIND_NEVER_RAN;
	}
}

static void on_stay(void *state, const struct slice *stay)
{
	struct recorder *recorder = state;

	if (stay->stay.state == TASK_RUNNING) {
		recorder->stay_start = stay->start;
		return;
	}

	struct entry *entry = add_slice(recorder, ENTRY_STAY, stay, stay->stay.state);

	entry->was_woken = stay->stay.was_woken;
	if (!stay->stay.has_priority)
		entry->who.prio = INT32_MIN;
	if (entry->was_woken)
		entry->reason = stay->thread->sleep_reason;
	else if (state_is_runnable(entry->state) && entry->cpu != CPU_UNKNOWN)
		note_move(recorder, &stay->thread->status, entry);
	else if (entry->cpu != CPU_UNKNOWN)
		entry->reason.blind_spot = BLIND_NO_WAKING;
	else if (recorder->has_ended && entry->state &&
		 entry->end == recorder->machine->context.recording->found.last)
		note_unended(recorder, &stay->thread->status.placement, entry);
}

/* Whoever waits for a thread that is not there yet waits for the one that makes it. */
static void on_birth(void *recorder, const struct slice *birth)
{
	struct entry *entry = timeline_add(((struct recorder *)recorder)->timeline, ENTRY_BIRTH,
					   birth->thread->pid, 0, birth->end);

	entry->who.comm = birth->thread->status.who.comm;
	entry->who.prio = INT32_MIN;
	entry->reason.kind = birth->parent > 0 ? NOT_YET_BORN : SLEPT_FOR_UNKNOWN;
	entry->reason.pid = birth->parent;
}

static void on_thread_exit(void *recorder, const struct slice *exit)
{
	if (exit->exit == EXIT_LAST_SWITCH)
		timeline_add(((struct recorder *)recorder)->timeline, ENTRY_EXIT, exit->task.pid,
			     exit->end, exit->end);
}

static void on_handler(void *state, const struct slice *part)
{
	struct recorder *recorder = state;
	bool is_whole = part->kind == SLICE_HANDLER;
	const struct task_status *task =
		is_whole && part->handler.is_soft
			? threads_status(&recorder->machine->threads, part->task.pid)
			: NULL;

	/* A thread whose job it is to run softirqs is not held up by them: it is running. */
	if (task && interrupt_thread_of(task->who.comm) == SOFTIRQ_THREAD)
		return;

	struct entry *entry =
		timeline_add(recorder->timeline, is_whole ? ENTRY_HANDLER : ENTRY_HALF_A_HANDLER,
			     PID_UNKNOWN, part->start, part->end);

	entry->who.comm = part->task.comm;
	entry->cpu = part->cpu;
}

static void on_end(void *state, const struct slice *end)
{
	((struct recorder *)state)->has_ended = end->kind == SLICE_END;
}

static const struct subscription recorder_events[] = {
	{ STAYS(on_stay), .is_live = true },
	{ RUNS(on_run) },
	{ SLICES(task_state_events, SLICE_BIRTH, on_birth) },
	{ SLICES(task_state_events, SLICE_END, on_end) },
	{ EXITS(on_thread_exit) },
	{ HANDLERS(on_handler) },
	{ SLICES(interrupt_events, SLICE_HALF_A_HANDLER, on_handler) },
	{ .part = sleep_reason_events },
	{ .part = cgroup_events },
	{ TRACKER(lock_wait_events, recorder, locks) },
	{ TRACKER(label_events, recorder, labels) },
	{ NULL },
};

void timeline_recorder_attach(void *state, struct timeline *timeline)
{
	((struct recorder *)state)->timeline = timeline;
}

static void recorder_start(void *state, const struct context *context)
{
	struct recorder *recorder = state;

	recorder->machine = context->machine;
	recorder->stay_start = INT64_MAX;
	recorder->timeline->first_record = context->first_record;
	recorder->timeline->threads = &context->machine->threads.by_pid;
	labels_init(&recorder->labels, context, recorder->timeline);
	lock_waits_init(&recorder->locks, context, recorder->timeline);
}

static void recorder_finish(void *state)
{
	struct recorder *recorder = state;
	struct timeline *timeline = recorder->timeline;
	const struct task_states *states = &recorder->machine->states;

	VECTOR_EACH(gap, &states->gaps)
		*VECTOR_PUSH(&timeline->gaps) = *gap;
	VECTOR_EACH(suspend, &states->suspended)
		*VECTOR_PUSH(&timeline->suspends) = *suspend;
	timeline->lacks_cpus = states->cpus.any;
	innermost_spans_finish(&recorder->labels.spans);
	timeline_finish(timeline);
}

static void recorder_release(void *state)
{
	labels_deinit(&((struct recorder *)state)->labels);
	lock_waits_deinit(&((struct recorder *)state)->locks);
}

const struct analysis timeline_recorder = {
	.name = "explain",
	.events = recorder_events,
	.add_events = span_events_add_pairs,
	.state_size = sizeof(struct recorder),
	.start = recorder_start,
	.finish = recorder_finish,
	.release = recorder_release,
};
