#include "analyzer/machine/cpu_runs.h"

#include "analyzer/machine/window_time.h"
#include "formats/events/cokernel.h"

#define SEVERAL_LOGGERS INT32_MIN

/* A run, or as much of it as had one priority. */
struct run_part {
	int64_t start;
	struct sched_task task;
	struct segments frequencies; /* up to the CPU's last change of frequency */
	key_value frequency; /* at its end */
};

struct running_cpu {
	/* Only the next switch confirms a run and names it, so its earlier parts wait here. */
	VECTOR(struct run_part) earlier;
	struct run_part now;
	bool knows_task; /* a switch began the run */
	/* The other task that has logged wakings in this run; or PID_UNKNOWN, or SEVERAL_LOGGERS.
	 */
	int32_t logger;
	int32_t switched_to; /* by its latest sched_switch; that task's wakings tell nothing new */
	int64_t unknown_since; /* before now.start if a gap or a suspend led up to this run */
	struct segments unknown_frequencies; /* of the time from there to the run */
	int64_t khz_since;
	uint32_t cgroup_changes; /* their count at that time */
	struct sched_task linux_task; /* the one that a co-kernel took the CPU from */
	bool knows_linux_task;
};

static inline struct running_cpu *find_cpu(struct cpu_runs *runs, unsigned int number)
{
	int64_t first = runs->context->first_record;

	while (runs->cpus.count <= number)
		*VECTOR_PUSH(&runs->cpus) = (struct running_cpu){
			.now = { MAX(first, runs->suspends.resumed) },
			.logger = PID_UNKNOWN,
			.switched_to = PID_UNKNOWN,
			.unknown_since = first,
		};
	return &runs->cpus.at[number];
}

static inline void update_frequencies(struct cpu_runs *runs, int64_t time)
{
	if (runs->power)
		power_advance(runs->power, time);
}

static inline void note_switch(struct thread *thread, int64_t time)
{
	if (!thread)
		return;
	thread->has_ended = false;
	if (thread->last_switch < time) {
		thread->switch_before = thread->last_switch;
		thread->last_switch = time;
	}
}

static inline int64_t run_start(const struct running_cpu *cpu)
{
	return cpu->earlier.count ? cpu->earlier.at[0].start : cpu->now.start;
}

static void close_frequency(struct cpu_runs *runs, struct running_cpu *cpu, int64_t time)
{
	struct feed *feed = runs->context->feed;
	/* A table can cut a part at a change of cgroup only if it is not joined to any other. */
	key_value era = (key_value)cpu->cgroup_changes + runs->cgroups->changes;

	cpu->cgroup_changes = runs->cgroups->changes;
	segments_add(&cpu->unknown_frequencies, feed, MAX(cpu->khz_since, cpu->unknown_since),
		     MIN(time, run_start(cpu)), cpu->now.frequency);
	segments_add(&cpu->now.frequencies, feed, MAX(cpu->khz_since, cpu->now.start), time,
		     cpu->now.frequency | era << FREQUENCY_ERA_SHIFT);
	cpu->khz_since = MAX(cpu->khz_since, time);
}

/* PART has turned out to be unknown time. */
static void disown_frequencies(struct cpu_runs *runs, struct running_cpu *cpu,
			       struct run_part *part)
{
	segments_take(&cpu->unknown_frequencies, runs->context->feed, &part->frequencies);
}

static void on_power_change(void *runs, const struct slice *change)
{
	struct running_cpu *cpu = find_cpu(runs, change->cpu);
	key_value khz = change->power.khz;
	key_value tag = (khz == KEY_UNKNOWN ? 0 : khz | FREQUENCY_IS_KNOWN) |
			(change->power.activity ? FREQUENCY_HAS_ACTIVITY : 0);

	if (tag == cpu->now.frequency)
		return;
	close_frequency(runs, cpu, change->end);
	cpu->now.frequency = tag;
}

static inline void hand_on(struct cpu_runs *runs, const struct running_cpu *cpu,
			   const struct run_part *part, struct thread *thread, int64_t end,
			   bool is_undated)
{
	struct slice slice;

	slice_init(&slice, SLICE_RUN, part->start, end, cpu - runs->cpus.at, thread);
	sched_task_set(&slice.task, part->task);
	slice.run.is_known = true;
	slice.run.is_undated = is_undated;
	slice.run.frequencies = &part->frequencies;
	slice.run.frequency = part->frequency;
	hand_out(runs->watchers, &slice);
}

static void hand_on_unknown(struct cpu_runs *runs, const struct running_cpu *cpu, int64_t end)
{
	if (cpu->unknown_since < end)
		hand_out(runs->watchers,
			 &(struct slice){ cpu->unknown_since, end, .cpu = cpu - runs->cpus.at,
					  .kind = SLICE_RUN,
					  .run.frequencies = &cpu->unknown_frequencies });
}

/* Ends the run at TIME, as that of the task in `now` if IS_KNOWN. The next one starts there. */
static void end_run(struct cpu_runs *runs, struct running_cpu *cpu, struct thread *thread,
		    int64_t time, bool is_known, bool is_undated)
{
	int64_t start = run_start(cpu);

	if (runs->power)
		close_frequency(runs, cpu, time);
	if (!is_known) {
		VECTOR_EACH(part, &cpu->earlier)
			disown_frequencies(runs, cpu, part);
		disown_frequencies(runs, cpu, &cpu->now);
	}
	hand_on_unknown(runs, cpu, is_known ? start : time);
	VECTOR_EACH(part, &cpu->earlier) {
		bool is_last = part + 1 == cpu->earlier.at + cpu->earlier.count;

		part->task.comm = cpu->now.task.comm;
		if (is_known)
			hand_on(runs, cpu, part, thread, is_last ? cpu->now.start : part[1].start,
				false);
		free(part->frequencies.at);
	}
	if (is_known)
		hand_on(runs, cpu, &cpu->now, thread, time, is_undated);
	if (is_known && cpu->now.task.in_cokernel)
		add_window_time(runs->context, &runs->cokernel_time, start, time);
	runs->waiting_parts -= cpu->earlier.count;
	cpu->earlier.count = cpu->now.frequencies.count = cpu->unknown_frequencies.count = 0;
	cpu->unknown_since = cpu->now.start = time;
	cpu->logger = PID_UNKNOWN;
}

/*
 * Gives THREAD the run of CPU that ends at END, unless it cannot have been there. A run that lacks
 * a switch at one end is only a guess, which any switch of the thread on another CPU refutes.
 */
static inline bool claim_run(struct cpu_runs *runs, const struct running_cpu *cpu,
			     const struct sched_task *task, struct thread *thread, int64_t end,
			     bool is_guess)
{
	int64_t start = run_start(cpu);

	/* Another task's record inside the run shows that a pair of switches is missing. */
	bool is_refuted =
		cpu->logger != PID_UNKNOWN && cpu->logger != task->pid && !task->in_cokernel;

	if (thread) {
		int64_t named =
			thread->last_switch < end ? thread->last_switch : thread->switch_before;

		is_refuted |= thread->free_since > start || (is_guess && named > start);
	}
	if (start < end && is_refuted) {
		add_window_time(runs->context, &runs->contradicted_time, start, end);
		return false;
	}
	if (start < end && thread)
		thread->free_since = end;
	return true;
}

/* A switch, of Linux or of a co-kernel, takes TASK off CPU. */
static inline void switch_out(struct cpu_runs *runs, struct running_cpu *cpu, int64_t time,
			      struct sched_task task)
{
	struct sched_task *running = &cpu->now.task;
	struct thread *thread = threads_get(runs->threads, task.pid);
	/* Some formats do not say which task a CPU's first switch takes off. */
	bool is_named = cpu->knows_task ? running->pid == task.pid &&
						  running->in_cokernel == task.in_cokernel
					: task.pid != PID_UNKNOWN || task.in_cokernel;
	bool is_known = is_named && claim_run(runs, cpu, &task, thread, time, !cpu->knows_task);
	bool is_undated = cpu->knows_task && running->prio != task.prio;

	note_switch(thread, time);
	/* Where nothing dates a change, the higher priority counts, so no real-time work is hidden.
	 */
	if (!cpu->knows_task || task.prio < running->prio) {
		*running = task;
		running->boosted = thread_check_boost(thread, task.prio);
	}
	/* The task is copied next, and a processor stalls on a copy of what it has just written. */
	if (running->comm != task.comm)
		running->comm = task.comm;
	end_run(runs, cpu, thread, time, is_known, is_undated);
}

static inline void switch_in(struct cpu_runs *runs, struct running_cpu *cpu, int64_t time,
			     struct sched_task task)
{
	struct thread *thread = threads_get(runs->threads, task.pid);

	note_switch(thread, time);
	task.boosted = !task.in_cokernel && thread_check_boost(thread, task.prio);
	sched_task_set(&cpu->now.task, task);
	cpu->knows_task = true;
}

/* NULL if the switch lies in a suspend, or in a gap of another instance. */
static inline struct running_cpu *switching_cpu(struct cpu_runs *runs, const struct event *event)
{
	update_frequencies(runs, event->time);

	struct running_cpu *cpu = find_cpu(runs, event->cpu);

	return runs->suspends.is_suspended || event->time < cpu->now.start ? NULL : cpu;
}

/* Inlined into this, the steps that it shares with rarer events lose their general cases. */
static __attribute__((flatten)) void on_switch(void *state, const struct event *event)
{
	struct cpu_runs *runs = state;
	struct running_cpu *cpu = switching_cpu(runs, event);

	runs->cpus.at[event->cpu].switched_to = EVENT_FIELDS(task_switch, event)->next_pid;
	if (!cpu)
		return;
	switch_out(runs, cpu, event->time, switched_out(event));
	switch_in(runs, cpu, event->time, switched_in(event));
	cpu->knows_linux_task = false;
}

static void on_waking(void *runs, const struct event *event)
{
	struct running_cpu *cpu = find_cpu(runs, event->cpu);

	if (event->pid != cpu->switched_to && event->pid != cpu->logger &&
	    event->pid != PID_UNKNOWN && event->time >= cpu->now.start)
		cpu->logger = cpu->logger == PID_UNKNOWN ? event->pid : SEVERAL_LOGGERS;
}

static struct sched_task cokernel_task(const struct cokernel_thread *thread)
{
	/* Its priorities count upwards, as chrt's do. Those beyond chrt's range are not shown. */
	bool is_shown = thread->prio >= 0 && thread->prio < FIRST_NORMAL_PRIO;

	return (struct sched_task){ thread->name, thread->pid ?: PID_UNKNOWN,
				    is_shown ? FIRST_NORMAL_PRIO - 1 - thread->prio : -1,
				    .in_cokernel = true };
}

/* The co-kernel's switch does not name the Linux task, so an earlier sched_switch has to. */
static void leave_linux(struct cpu_runs *runs, struct running_cpu *cpu, const struct event *event)
{
	bool is_named = cpu->knows_task && !cpu->now.task.in_cokernel;

	cpu->knows_linux_task = is_named || !event->pid;
	cpu->linux_task = is_named ? cpu->now.task : (struct sched_task){ .prio = IDLE_TASK_PRIO };
	if (cpu->knows_linux_task)
		switch_out(runs, cpu, event->time, cpu->linux_task);
	else
		end_run(runs, cpu, NULL, event->time, false, false);
}

static void on_cokernel_switch(void *state, const struct event *event)
{
	struct cpu_runs *runs = state;
	const struct cokernel_switch *change = EVENT_FIELDS(cokernel_switch, event);
	struct running_cpu *cpu = switching_cpu(runs, event);

	if (!cpu)
		return;
	if (cokernel_thread_is_linux(&change->prev))
		leave_linux(runs, cpu, event);
	else
		switch_out(runs, cpu, event->time, cokernel_task(&change->prev));
	if (!cokernel_thread_is_linux(&change->next)) {
		switch_in(runs, cpu, event->time, cokernel_task(&change->next));
	} else if (cpu->knows_linux_task) {
		switch_in(runs, cpu, event->time, cpu->linux_task);
		cpu->knows_linux_task = false;
	} else {
		cpu->knows_task = false;
	}
}

static void set_priority(struct sched_task *task, struct thread *thread, int32_t prio)
{
	task->prio = prio;
	task->boosted = thread_check_boost(thread, prio);
}

static void on_setprio(void *state, const struct event *event)
{
	struct cpu_runs *runs = state;
	const struct priority_change *change = EVENT_FIELDS(priority_change, event);
	struct thread *thread = threads_get(runs->threads, change->pid);

	update_frequencies(runs, event->time);
	if (!thread)
		return;
	thread->is_boosted |= change->oldprio >= FIRST_NORMAL_PRIO;
	thread_check_boost(thread, change->newprio);
	VECTOR_EACH(cpu, &runs->cpus) {
		struct sched_task *task = &cpu->now.task;

		if (cpu->knows_linux_task && cpu->linux_task.pid == change->pid)
			set_priority(&cpu->linux_task, thread, change->newprio);
		if (!cpu->knows_task || task->pid != change->pid || task->in_cokernel ||
		    feed_is_full(runs->context->feed, runs->waiting_parts, "pieces of runs"))
			continue;
		if (runs->power)
			close_frequency(runs, cpu, event->time);
		*VECTOR_PUSH(&cpu->earlier) = cpu->now;
		runs->waiting_parts++;
		cpu->now.start = event->time;
		cpu->now.frequencies = (struct segments){ 0 };
		set_priority(task, thread, change->newprio);
	}
}

/* No switch ends this run. A CPU that goes offline does so in migration/N, and runs no more. */
static void cut_off(struct cpu_runs *runs, struct running_cpu *cpu, int64_t time)
{
	const struct sched_task *task = &cpu->now.task;
	struct thread *thread = threads_get(runs->threads, task->pid);

	end_run(runs, cpu, thread, time,
		cpu->knows_task && !is_stop_task(task) &&
			claim_run(runs, cpu, task, thread, time, true),
		false);
	cpu->knows_task = false;
}

/* Nothing tells who has CPU from START to END. */
static void lose_track(struct cpu_runs *runs, struct running_cpu *cpu, int64_t start, int64_t end)
{
	if (cpu->knows_task)
		cut_off(runs, cpu, start);
	cpu->knows_linux_task = false;
	cpu->logger = PID_UNKNOWN;
	if (runs->power) {
		close_frequency(runs, cpu, start);
		disown_frequencies(runs, cpu, &cpu->now);
	}
	cpu->now.start = MAX(cpu->now.start, end);
}

static void on_gap(void *runs, const struct event *event)
{
	update_frequencies(runs, event->time);
	lose_track(runs, find_cpu(runs, event->cpu), event->time, event->gap.end);
}

static void on_suspend_change(void *state, const struct slice *change)
{
	struct cpu_runs *runs = state;
	int64_t time = change->end;

	suspends_note(&runs->suspends, change);
	update_frequencies(runs, time);
	VECTOR_EACH(cpu, &runs->cpus)
		lose_track(runs, cpu, time, time);
	if (!runs->suspends.is_suspended)
		add_window_time(runs->context, &runs->suspended_time, runs->suspends.since, time);
}

static void on_thread_exit(void *state, const struct slice *exit)
{
	struct cpu_runs *runs = state;

	if (exit->exit == EXIT_BEGUN)
		return;

	struct thread *thread = threads_get(runs->threads, exit->task.pid);

	thread->free_since = exit->end;
	thread->is_boosted = false;
}

const struct subscription cpu_run_events[] = {
	{ &sched_switch, on_switch },
	{ &sched_pi_setprio, on_setprio },
	{ &sched_waking, on_waking, .is_not_recorded_by_default = true, .needs_only_few = true },
	{ &cobalt_switch_context, on_cokernel_switch, .is_optional = true },
	{ &evl_switch_context, on_cokernel_switch, .is_optional = true },
	{ &cobalt_schedule, .is_not_recorded_by_default = true },
	{ &evl_schedule, .is_not_recorded_by_default = true },
	{ GAPS, on_gap },
	{ SUSPENDS(on_suspend_change) },
	{ EXITS(on_thread_exit) },
	{ NULL },
};

const struct subscription run_frequency_events[] = {
	{ POWER_CHANGES(frequency_events, on_power_change) },
	{ NULL },
};

void cpu_runs_finish(struct cpu_runs *runs)
{
	const struct pass_summary *found = &runs->context->recording->found;

	if (runs->suspends.is_suspended)
		add_window_time(runs->context, &runs->suspended_time, runs->suspends.since,
				found->last);
	for (size_t number = 0; number < found->cpus.count; number++) {
		if (cpu_was_recorded(found, number))
			cut_off(runs, find_cpu(runs, number), found->last);
	}
}

static void warn_of_cokernel(const struct cpu_runs *runs, const struct tracepoint *activity,
			     const struct tracepoint *switches, struct notes *warnings)
{
	const struct context *context = runs->context;

	if (recording_holds(context->recording, switches))
		notes_add(warnings,
			  "by %s, Xenomai's threads took %s of CPU time from Linux; they have the "
			  "class xenomai",
			  switches->name, duration_text(runs->cokernel_time).at);
	else if (recording_holds(context->recording, activity))
		notes_add(
			warnings,
			"Xenomai was at work, and the time that it took counts for Linux's tasks; "
			"record %s:%s to tell them apart",
			switches->system, switches->name);
}

void cpu_runs_warn(const struct cpu_runs *runs, struct notes *warnings)
{
	if (runs->suspended_time)
		notes_add(warnings, "the machine was suspended for %s, which counts as unknown",
			  duration_text(runs->suspended_time).at);
	if (runs->contradicted_time)
		notes_add(
			warnings,
			"switches are missing: %s of CPU time counts as unknown, as the thread "
			"that seemed to have it was on another CPU or did not exist yet, or another one was there",
			duration_text(runs->contradicted_time).at);
	warn_of_cokernel(runs, &cobalt_schedule, &cobalt_switch_context, warnings);
	warn_of_cokernel(runs, &evl_schedule, &evl_switch_context, warnings);
}

void cpu_runs_deinit(struct cpu_runs *runs)
{
	VECTOR_EACH(cpu, &runs->cpus) {
		VECTOR_EACH(part, &cpu->earlier)
			free(part->frequencies.at);
		free(cpu->earlier.at);
		free(cpu->now.frequencies.at);
		free(cpu->unknown_frequencies.at);
	}
	free(runs->cpus.at);
}
