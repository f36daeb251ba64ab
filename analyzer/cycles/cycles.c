#include "analyzer/cycles/cycles.h"

#include "analyzer/tally/dropped_counts.h"

static struct loop *find_loop(const struct cycles *cycles, int32_t pid)
{
	struct loop *const *loop = map_find(&cycles->loops, MAP_KEY(pid));

	return loop ? *loop : NULL;
}

static const struct time_range *first_gap(const struct cycles *cycles, int64_t start, int64_t end)
{
	return time_ranges_overlap(&cycles->context->feed->gaps, start, end);
}

/*
 * If a suspend or an unrecorded CPU hides what LOOP did from START to END, returns the counter of
 * the cycles that are left out for that reason. Otherwise NULL.
 */
static uint64_t *left_out_counter(struct cycles *cycles, const struct loop *loop, int64_t start,
				  int64_t end)
{
	const struct task_status *task = threads_status(cycles->tasks->threads, loop->pid);

	if (task_states_has_suspend(cycles->tasks, start, end))
		return &cycles->across_suspend;
	return task && task_states_lost_sight(cycles->tasks, task, start) ? &cycles->unrecorded
									  : NULL;
}

static bool is_shown(const struct cycles *cycles, const struct cycle *cycle)
{
	return cycle->who.prio < FIRST_NORMAL_PRIO || cycles->context->settings->all_tasks;
}

/* Ends the latest cycle at END. RESPONSE says how much of its response the recording shows. */
static void end_cycle(struct cycles *cycles, struct loop *loop, enum cycle_part response,
		      int64_t end)
{
	struct cycle cycle = loop->cycle;

	if (!loop->has_cycle)
		return;
	loop->has_cycle = false;
	if (!is_shown(cycles, &cycle)) {
		cycles->hidden++;
		return;
	}

	const struct time_range *gap = first_gap(cycles, cycle.release, end);
	uint64_t *left_out = left_out_counter(cycles, loop, cycle.release, end);
	bool has_started = cycle.start != NOT_YET;

	if (end < MAX(cycle.start, cycle.release) || (response == PART_WHOLE && !has_started))
		response = PART_UNSEEN;
	if (left_out) {
		++*left_out;
		response = PART_UNSEEN;
	} else if (gap || response == PART_CUT || (has_started && cycle.lateness != PART_WHOLE)) {
		cycles->across_gap++;
		if (response == PART_UNSEEN && gap)
			end = gap->start;
		response = response >= PART_LAST ? PART_LAST : PART_CUT;
	} else if (!has_started && response < PART_LAST) {
		cycles->unstarted++;
	}
	cycle.response = response;
	cycle.end = end;
	if (!has_started) {
		cycle.lateness = response;
		cycle.start = end;
	}
	cycles->shown++;
	cycles->on_cycle(cycles->owner, loop, &cycle);
}

static void begin_cycle(struct loop *loop, int64_t release, const struct task_status *task)
{
	loop->has_cycle = true;
	loop->cycle = (struct cycle){
		release,
		NOT_YET,
		.who = task ? task->who : (struct sched_task){ .prio = FIRST_NORMAL_PRIO },
		.cpu = CPU_UNKNOWN,
	};
	loop->waking_time = loop->first_sleep = loop->resting_since = NOT_YET;
}

static void start_cycle(struct cycles *cycles, struct loop *loop, const struct task_status *task,
			unsigned int cpu, int64_t time)
{
	struct cycle *cycle = &loop->cycle;
	uint64_t *left_out = cycle->release < cycles->context->first_record
				     ? &cycles->startless
				     : left_out_counter(cycles, loop, cycle->release, time);

	cycle->who = task->who;
	cycle->cpu = cpu;
	cycle->start = time;
	cycle->lateness = first_gap(cycles, cycle->release, time) ? PART_CUT : PART_WHOLE;
	if (left_out) {
		*left_out += is_shown(cycles, cycle);
		loop->has_cycle = false;
	}
}

/* The last gap since LOOP went to sleep on its timer, or NULL. It may hide the next release. */
static const struct time_range *gap_in_rest(const struct cycles *cycles, const struct loop *loop,
					    int64_t now)
{
	const struct time_ranges *gaps = &cycles->context->feed->gaps;

	if (loop->resting_since == NOT_YET || !first_gap(cycles, loop->resting_since, now))
		return NULL;
	return &gaps->at[COUNT_BEFORE(gaps->at, gaps->count, item->start < now) - 1];
}

/* Begins a cycle whose release was lost. Its response is at least the time from SEEN on. */
static void resume_after_gap(struct cycles *cycles, struct loop *loop, int64_t seen)
{
	struct sched_task who = loop->cycle.who;

	end_cycle(cycles, loop, PART_CUT, loop->resting_since);
	begin_cycle(loop, seen, NULL);
	loop->cycle.who = who;
	loop->cycle.start = seen;
}

/* The thread logged an event, so it is running. If we thought it asleep, its switch-in was lost. */
static void note_at_work(struct cycles *cycles, struct loop *loop, int64_t now)
{
	const struct time_range *gap = gap_in_rest(cycles, loop, now);

	if (gap)
		resume_after_gap(cycles, loop, MIN(gap->end, now));
	loop->resting_since = NOT_YET;
}

/* When the thread began to wait for RELEASE, or NOT_YET. */
static int64_t wait_start(const struct timer_release *release, const struct task_status *task,
			  int64_t now)
{
	if (release->is_sleep || release->was_past)
		return release->armed;
	if (release->is_taken_up || (task && task->state == TASK_RUNNING))
		return now;
	return task && task->state > TASK_RUNNING ? task->since : NOT_YET;
}

static void on_release(void *state, const struct slice *slice)
{
	struct cycles *cycles = state;
	const struct timer_release *release = slice->release;
	int64_t now = slice->end;
	const struct task_status *task = threads_status(cycles->tasks->threads, release->pid);
	struct loop *loop = find_loop(cycles, release->pid);
	int64_t end = wait_start(release, task, now);

	if (!loop) {
		loop = *(struct loop **)map_insert(&cycles->loops, MAP_KEY(release->pid)) =
			xcalloc(1, cycles->loop_size);
		loop->pid = release->pid;
		loop->first_release = release->due;
	} else if (!first_gap(cycles, loop->noticed, now)) {
		period_count(&loop->distances, release->asked - loop->asked);
	}
	end_cycle(cycles, loop, end == NOT_YET ? PART_UNSEEN : PART_WHOLE,
		  end == NOT_YET ? now : end);
	begin_cycle(loop, MIN(release->due, release->was_past ? release->armed : now), task);
	loop->noticed = now;
	loop->asked = release->asked;
	/* The release had passed when it set its timer, and it never left its CPU. */
	if (task && release->was_past)
		start_cycle(cycles, loop, task, release->cpu, release->armed);
	else if (task && task->state == TASK_RUNNING)
		start_cycle(cycles, loop, task, task->cpu, now);
}

static void on_waking(void *state, const struct slice *slice)
{
	struct cycles *cycles = state;
	const struct task_status *task = &slice->thread->status;
	const struct expiry *expiry = slice->waking.expiry;
	const struct event *event = slice->waking.event;
	struct loop *loop = find_loop(cycles, task->who.pid);

	if (!loop)
		return;
	if (expiry && gap_in_rest(cycles, loop, event->time))
		resume_after_gap(cycles, loop, expiry->time);
	loop->resting_since = NOT_YET;
	if (!expiry || !loop->has_cycle || expiry->release.pid != loop->pid)
		return;
	loop->cycle.who = task->who;
	loop->cycle.start = NOT_YET;
	if (task->state == TASK_RUNNING || event->pid == loop->pid) {
		loop->waking_time = event->time;
		start_cycle(cycles, loop, task, event->pid == loop->pid ? event->cpu : task->cpu,
			    event->time);
	}
}

static void on_switch_in(void *state, const struct slice *slice)
{
	struct cycles *cycles = state;
	const struct task_status *task = &slice->thread->status;
	struct loop *loop = find_loop(cycles, task->who.pid);

	if (!loop)
		return;
	if (gap_in_rest(cycles, loop, task->since))
		resume_after_gap(cycles, loop, task->since);
	loop->resting_since = NOT_YET;
	if (loop->has_cycle && (loop->cycle.start == NOT_YET ||
				(slice->was_raced && loop->waking_time == task->waking_time)))
		start_cycle(cycles, loop, task, task->cpu, task->since);
}

static void on_switch_out(void *state, const struct event *event)
{
	struct cycles *cycles = state;
	const struct task_switch *change = EVENT_FIELDS(task_switch, event);
	struct loop *loop = find_loop(cycles, change->prev_pid);

	if (!loop)
		return;
	note_at_work(cycles, loop, event->time);
	if (change->prev_state != SWITCH_SLEEPING)
		return;
	if (loop->first_sleep < loop->cycle.start)
		loop->first_sleep = event->time;
	if (timers_are_set(cycles->tasks->timers, loop->pid, event->time))
		loop->resting_since = event->time;
}

/* A thread that sets a timer is running. If its cycle has not started, the switch-in is missing. */
static void on_timer_start(void *state, const struct slice *slice)
{
	struct cycles *cycles = state;
	struct loop *loop = find_loop(cycles, slice->task.pid);

	if (!loop)
		return;
	note_at_work(cycles, loop, slice->end);
	if (!loop->has_cycle || loop->cycle.start != NOT_YET)
		return;

	const struct time_range *gap = first_gap(cycles, loop->cycle.release, slice->end);

	/* It was lost, so the thread started somewhere in the gap, and the response goes on. */
	if (gap) {
		loop->cycle.start = MAX(gap->start, loop->cycle.release);
		loop->cycle.lateness = PART_CUT;
	} else {
		end_cycle(cycles, loop, PART_UNSEEN, slice->end);
	}
}

static void forget_loop(struct cycles *cycles, struct loop *loop)
{
	cycles->on_loop_end(cycles->owner, loop);
	free(loop);
}

static void on_thread_exit(void *state, const struct slice *exit)
{
	struct cycles *cycles = state;
	int32_t pid = exit->task.pid;
	int64_t time = exit->end;
	struct loop **found = map_find(&cycles->loops, MAP_KEY(pid)), *loop = found ? *found : NULL;

	if (!loop)
		return;
	map_remove(&cycles->loops, found);
	if (loop->cycle.start != NOT_YET && loop->first_sleep >= loop->cycle.start)
		end_cycle(cycles, loop, PART_LAST, loop->first_sleep);
	else if (loop->cycle.start != NOT_YET && exit->exit != EXIT_ID_REUSED)
		end_cycle(cycles, loop, PART_LAST, time);
	else
		end_cycle(cycles, loop, PART_UNSEEN, time);
	forget_loop(cycles, loop);
}

static void end_with_recording(struct cycles *cycles, struct loop *loop, int64_t last)
{
	const struct task_status *task = threads_status(cycles->tasks->threads, loop->pid);
	const struct time_range *gap = gap_in_rest(cycles, loop, last);
	int64_t resting_since = loop->resting_since, period = period_of(&loop->distances);
	struct timer_release next;

	if (gap && period && period < last - MIN(gap->end, last)) {
		/*
		 * A live loop would have logged something within a period of the gap, so it may
		 * hang from then on.
		 */
		resume_after_gap(cycles, loop, gap->end + period);
	} else if (gap) {
		end_cycle(cycles, loop, PART_CUT, resting_since);
	} else if (timers_next_release(cycles->tasks->timers, loop->pid, last, &next)) {
		if (next.is_sleep)
			end_cycle(cycles, loop, PART_WHOLE, next.armed);
		else if (resting_since != NOT_YET)
			end_cycle(cycles, loop, PART_LAST, resting_since);
		/* Its timer is due and has not expired, as when the thread that runs it starves. */
		if (resting_since != NOT_YET && next.latest < last)
			begin_cycle(loop, MAX(next.due, resting_since), task);
	}

	enum task_state state = task ? task_states_now(cycles->tasks, task, last) : TASK_UNKNOWN;
	bool is_awake = state == TASK_RUNNING || state_is_runnable(state) || state == TASK_BLOCKED;

	end_cycle(cycles, loop, is_awake ? PART_LAST_AWAKE : PART_LAST, last);
}

static void on_end(void *state, const struct slice *end UNUSED)
{
	struct cycles *cycles = state;

	MAP_EACH(struct loop *, loop, &cycles->loops) {
		end_with_recording(cycles, *loop, cycles->context->recording->found.last);
		forget_loop(cycles, *loop);
	}
	map_clear(&cycles->loops);
}

void cycles_warn(const struct cycles *cycles)
{
	const struct context *context = cycles->context;

	warn_of_dropped(context,
			(const struct dropped_count[]){
				{ cycles->across_gap, "cycle", "across a gap" },
				{ cycles->across_suspend, "cycle", "across a suspend" },
				{ cycles->unrecorded, "cycle", ON_UNRECORDED_CPU },
				{ cycles->startless, "cycle", "released before tracing began" },
				{ cycles->unstarted, "cycle", "with no switch-in" },
				{ 0 } });
	if (cycles->shown || !feed_is_asked_for(context->feed))
		return;
	if (cycles->hidden)
		notes_add(context->warnings,
			  "no real-time thread waits for a timer; --all shows the others");
	else
		notes_add(context->warnings,
			  "no thread is seen to set a timer and to run after it has expired; the "
			  "kernel's own timers, such as the tick, release no cycles");
}

void cycles_init(struct cycles *cycles, const struct context *context)
{
	cycles->context = context;
	cycles->tasks = &context->machine->states;
	map_init(&cycles->loops, 1, sizeof(struct loop *));
}

void cycles_deinit(struct cycles *cycles)
{
	MAP_EACH(struct loop *, loop, &cycles->loops)
		free(*loop);
	map_deinit(&cycles->loops);
}

const struct subscription cycle_events[] = {
	{ SLICES(task_state_events, SLICE_WAKING, on_waking), .is_live = true },
	{ SLICES(task_state_events, SLICE_SWITCH_IN, on_switch_in) },
	{ &sched_switch, on_switch_out },
	{ SLICES(timer_events, SLICE_TIMER_SET, on_timer_start) },
	{ SLICES(timer_events, SLICE_TIMER_RELEASE, on_release) },
	{ SLICES(timer_events, SLICE_END, on_end) },
	{ EXITS(on_thread_exit) },
	{ NULL },
};
