#include "analyzer/machine/activities.h"

#include "formats/events/activity.h"

struct blocked_reason {
	const char *caller;
	int32_t pid;
	uint8_t io_wait;
};

/* clang-format off */
static const struct tracepoint
	page_fault_user = { "exceptions", "page_fault_user", NO_FIELDS },
	file_fault = { "filemap", "mm_filemap_fault", NO_FIELDS },
	direct_reclaim_begin = { "vmscan", "mm_vmscan_direct_reclaim_begin", NO_FIELDS },
	direct_reclaim_end = { "vmscan", "mm_vmscan_direct_reclaim_end", NO_FIELDS },
	memcg_reclaim_begin = { "vmscan", "mm_vmscan_memcg_reclaim_begin", NO_FIELDS },
	memcg_reclaim_end = { "vmscan", "mm_vmscan_memcg_reclaim_end", NO_FIELDS },
	compaction_begin = { "compaction", "mm_compaction_begin", NO_FIELDS },
	compaction_end = { "compaction", "mm_compaction_end", NO_FIELDS },
	workqueue_execute_end = { "workqueue", "workqueue_execute_end", NO_FIELDS };

static const struct tracepoint sched_blocked_reason = {
	"sched", "sched_blocked_reason",
	FIELDS(FIELD(blocked_reason, pid, FIELD_INT),
	       FIELD(blocked_reason, io_wait, FIELD_UNSIGNED, .text_name = "iowait"),
	       FIELD(blocked_reason, caller, FIELD_FUNCTION)),
	TRACEPOINT_RARE,
};
/* clang-format on */

static enum activity_kind innermost(const struct thread_activity *own)
{
	return own->is_compacting   ? IN_COMPACTION
	       : own->is_reclaiming ? IN_RECLAIM
				    : own->outermost;
}

/* Hands out THREAD's time up to NOW as KIND, unless lost events may have changed that. */
static void hand_over(struct activities *activities, struct thread *thread, enum activity_kind kind,
		      int64_t now)
{
	struct thread_activity *own = &thread->activity;
	struct slice slice = { own->since,
			       now,
			       { .pid = thread->pid },
			       thread,
			       CPU_UNKNOWN,
			       SLICE_ACTIVITY,
			       .activity = { own->function, own->call_start, own->number, kind } };

	own->since = now;
	if (gaps_overlap(&activities->gaps, slice.start, now)) {
		own->outermost = IN_NOTHING_KNOWN;
		own->is_reclaiming = own->is_compacting = false;
		return;
	}
	if (kind == IN_SYSTEM_CALL)
		slice.activity.name = syscall_name(&activities->syscalls, (uint32_t)own->number);
	if (kind)
		hand_out(activities->states->watchers, &slice);
}

/*
 * Where only the begins of its kind were recorded, an activity seems to last for ever. So for one
 * that IS_LAST an end of that kind has to have come, and for any other none has to have been
 * missed.
 */
static void hand_over_open(struct activities *activities, struct thread *thread, int64_t now,
			   bool is_last)
{
	enum activity_kind kind = innermost(&thread->activity);
	uint32_t trusted = activities->ends_met | (is_last ? 0 : ~activities->ends_missed);

	hand_over(activities, thread, trusted >> kind & 1 ? kind : IN_NOTHING_KNOWN, now);
}

/* NULL if an interrupt logged EVENT. */
static struct thread *logger_of(const struct activities *activities, const struct event *event)
{
	return event->context > CONTEXT_TASK ? NULL
					     : threads_get(activities->states->threads, event->pid);
}

/*
 * The outermost activity changes from FROM to TO. An end is taken at its word if nothing was known.
 * If the thread seemed to be at anything else, an event is missing, and that time stays unknown.
 */
static void change_outermost(struct activities *activities, struct thread *thread,
			     enum activity_kind from, enum activity_kind to, int64_t now)
{
	struct thread_activity *own = &thread->activity;
	bool fits = !own->is_reclaiming && !own->is_compacting &&
		    (own->outermost == from || (!own->outermost && from != IN_WORK_ITEM));

	activities->ends_met |= 1U << from;
	activities->ends_missed |= (uint32_t)(own->outermost == to) << to;
	hand_over(activities, thread, fits ? from : IN_NOTHING_KNOWN, now);
	own->outermost = to;
	own->call_start = now;
	own->is_reclaiming = own->is_compacting = false;
}

static void on_call(void *activities, const struct event *event)
{
	struct thread *thread = logger_of(activities, event);

	if (!thread)
		return;
	change_outermost(activities, thread, IN_USER_CODE, IN_SYSTEM_CALL, event->time);
	thread->activity.number = (int32_t)EVENT_FIELDS(system_call, event)->id;
}

static void on_return(void *activities, const struct event *event)
{
	struct thread *thread = logger_of(activities, event);

	if (!thread)
		return;
	/* The entry's number comes first, since execve and sigreturn come back with another. */
	if (thread->activity.outermost != IN_SYSTEM_CALL)
		thread->activity.number = (int32_t)EVENT_FIELDS(system_call, event)->id;
	change_outermost(activities, thread, IN_SYSTEM_CALL, IN_USER_CODE, event->time);
}

static void on_work_start(void *activities, const struct event *event)
{
	struct thread *thread = logger_of(activities, event);

	if (!thread)
		return;
	change_outermost(activities, thread, IN_NOTHING_KNOWN, IN_WORK_ITEM, event->time);
	thread->activity.function = EVENT_FIELDS(work_item, event)->function;
}

static void on_work_end(void *activities, const struct event *event)
{
	struct thread *thread = logger_of(activities, event);

	if (thread)
		change_outermost(activities, thread, IN_WORK_ITEM, IN_NOTHING_KNOWN, event->time);
}

static void on_memory_event(void *state, const struct event *event)
{
	struct activities *activities = state;
	const struct tracepoint *what =
		activities->states->context->recording->tracepoints.at[event->type];
	struct thread *thread = logger_of(activities, event);
	bool is_compaction = what == &compaction_begin || what == &compaction_end;
	bool is_begin = what == &compaction_begin || what == &direct_reclaim_begin ||
			what == &memcg_reclaim_begin;

	if (!thread)
		return;

	bool *is_open =
		is_compaction ? &thread->activity.is_compacting : &thread->activity.is_reclaiming;

	activities->ends_met |= (uint32_t)!is_begin << (is_compaction ? IN_COMPACTION : IN_RECLAIM);
	if (*is_open == is_begin)
		thread->activity.since = event->time;
	else
		hand_over_open(activities, thread, event->time, false);
	*is_open = is_begin;
}

static void on_fault(void *state, const struct event *event)
{
	struct activities *activities = state;
	const struct recording *recording = activities->states->context->recording;

	hand_out(activities->states->watchers,
		 &(struct slice){ event->time,
				  event->time,
				  { .pid = event->pid },
				  .kind = SLICE_FAULT,
				  .is_file_fault =
					  recording->tracepoints.at[event->type] == &file_fault });
}

static void give_blocked_reason(const struct activities *activities, struct thread *thread)
{
	struct thread_activity *own = &thread->activity;

	hand_out(activities->states->watchers,
		 &(struct slice){ own->last_blocked.start,
				  own->last_blocked.end,
				  { .pid = thread->pid },
				  thread,
				  CPU_UNKNOWN,
				  SLICE_BLOCKED_REASON,
				  .blocked = { own->caller, own->is_io } });
	own->last_blocked.start = own->last_blocked.end;
}

/* Android's older kernels log this after the waking, and its newer ones before the sleep. */
static void on_blocked_reason(void *state, const struct event *event)
{
	struct activities *activities = state;
	const struct blocked_reason *reason = EVENT_FIELDS(blocked_reason, event);
	struct thread *thread = threads_find(activities->states->threads, reason->pid);

	if (!thread)
		return;
	thread->activity.caller = reason->caller;
	thread->activity.is_io = reason->io_wait;
	if (thread->status.state != TASK_WOKEN)
		thread->activity.has_blocked_reason = true;
	else if (thread->activity.last_blocked.end == thread->status.since)
		give_blocked_reason(activities, thread);
}

static void on_stay(void *activities, const struct slice *stay)
{
	struct thread_activity *own = &stay->thread->activity;

	if (stay->stay.state == TASK_BLOCKED) {
		own->last_blocked = (struct time_range){ stay->start, stay->end };
		if (own->has_blocked_reason)
			give_blocked_reason(activities, stay->thread);
	}
	own->has_blocked_reason &= stay->stay.state == TASK_RUNNING;
}

static void on_thread_exit(void *activities, const struct slice *exit)
{
	if (!exit->thread || exit->exit == EXIT_BEGUN)
		return;
	if (exit->exit == EXIT_LAST_SWITCH)
		hand_over_open(activities, exit->thread, exit->end, true);
	exit->thread->activity = (struct thread_activity){ exit->end, exit->end };
}

/* Only a loss of these makes an activity unknown. */
static const struct subscription own_events[] = {
	{ &sys_enter, on_call },
	{ &sys_exit, on_return },
	{ &workqueue_execute_start, on_work_start },
	{ &workqueue_execute_end, on_work_end },
	{ &direct_reclaim_begin, on_memory_event },
	{ &direct_reclaim_end, on_memory_event },
	{ &memcg_reclaim_begin, on_memory_event },
	{ &memcg_reclaim_end, on_memory_event },
	{ &compaction_begin, on_memory_event },
	{ &compaction_end, on_memory_event },
	{ NOTE_GAPS(activities, gaps) },
	{ NULL },
};

const struct subscription activity_events[] = {
	{ .tracker = own_events },
	{ &page_fault_user, on_fault },
	{ &file_fault, on_fault },
	{ &sched_blocked_reason, on_blocked_reason },
	{ STAYS(on_stay) },
	{ EXITS(on_thread_exit) },
	{ NULL },
};

void activities_init(struct activities *activities, const struct task_states *states)
{
	activities->states = states;
	syscall_names_init(&activities->syscalls, states->context->recording, NULL);
}

void activities_finish(struct activities *activities)
{
	MAP_EACH(struct thread *, thread, &activities->states->threads->by_pid)
		hand_over_open(activities, *thread,
			       activities->states->context->recording->found.last, true);
}

void activities_deinit(struct activities *activities)
{
	syscall_names_deinit(&activities->syscalls);
}

struct stack_activity activity_of_stack(const char *callchain, struct names *names)
{
	static const struct {
		const char *frame;
		enum activity_kind kind;
	} signs[] = {
		{ "try_to_compact_pages", IN_COMPACTION },
		{ "try_to_free_pages", IN_RECLAIM },
		{ "try_to_free_mem_cgroup_pages", IN_RECLAIM },
		{ "exc_page_fault", IN_PAGE_FAULT },
		{ "do_page_fault", IN_PAGE_FAULT },
		{ "__x64_sys_", IN_SYSTEM_CALL },
		{ "__arm64_sys_", IN_SYSTEM_CALL },
		{ "__s390x_sys_", IN_SYSTEM_CALL },
		{ "__riscv_sys_", IN_SYSTEM_CALL },
	};

	for (size_t i = 0; i < COUNT_OF(signs); i++) {
		const char *rest = strstr(callchain, signs[i].frame);

		if (!rest)
			continue;
		if (signs[i].kind != IN_SYSTEM_CALL)
			return (struct stack_activity){ signs[i].kind };
		rest += strlen(signs[i].frame);

		const char *call = names_intern(names, rest, strcspn(rest, ";."));

		return (struct stack_activity){ call ? IN_SYSTEM_CALL : IN_NOTHING_KNOWN, call };
	}
	return (struct stack_activity){ IN_NOTHING_KNOWN };
}
