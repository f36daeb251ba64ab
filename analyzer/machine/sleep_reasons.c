#include "analyzer/machine/sleep_reasons.h"

#include "formats/events/block.h"
#include "util/text.h"

/* With no events of the interrupts, this much silence after a completion ends its interrupt. */
#define COMPLETION_SILENCE NS_PER_MS

static void on_completion(void *state, const struct event *event)
{
	struct sleep_reasons *reasons = state;

	*VECTOR_REACH(&reasons->completions, event->cpu) =
		(struct completion){ event->time, event->time,
				     EVENT_FIELDS(block_request, event)->dev, event->pid,
				     event->context };
}

/* An interrupt thread goes on with a completion after it was preempted, and an interrupt cannot. */
static void on_switch(void *state, const struct event *event)
{
	struct sleep_reasons *reasons = state;

	if (event->cpu >= reasons->completions.count || !reasons->completions.at[event->cpu].time)
		return;

	struct completion *completion = &reasons->completions.at[event->cpu];
	const struct thread *thread = threads_find(reasons->states->threads, completion->pid);

	if (!thread || !thread->activation.is_known)
		completion->time = 0;
}

/* The completion that the interrupt behind EVENT, which came at CAME, has logged; or NULL. */
static const struct completion *completion_behind(struct sleep_reasons *reasons,
						  const struct event *event, int64_t came)
{
	struct completion *completion = VECTOR_REACH(&reasons->completions, event->cpu);

	if (!completion->time || completion->pid != event->pid ||
	    (completion->context && event->context && completion->context != event->context))
		return NULL;
	if (came == event->time ? event->time - completion->last_waking > COMPLETION_SILENCE
				: completion->time < came)
		return NULL;
	completion->last_waking = event->time;
	return completion;
}

/* Some drivers, null_blk among them, complete their requests from a timer of their own. */
static bool completes_request(struct sleep_reasons *reasons, const struct expiry *expiry,
			      const struct event *event)
{
	const struct completion *completion =
		expiry->release.is_sleep ? NULL : completion_behind(reasons, event, expiry->time);

	return completion && completion->time >= expiry->time;
}

static struct sleep_reason disk_reason(struct sleep_reason reason,
				       const struct sleep_reasons *reasons)
{
	reason.kind = SLEPT_FOR_DEVICE;
	reason.device = block_device_name(reasons->states->context->recording->names,
					  reasons->completions.at[reason.cpu].dev);
	return reason;
}

/*
 * A packet to this machine itself is received in a softirq on its sender's stack. One from outside
 * is received on whichever task the network card has interrupted.
 */
static bool may_be_loopback(const struct interrupts *interrupts, const struct waker *waker)
{
	struct ended_interrupt last = interrupts_last(interrupts, waker->cpu);
	bool follows_device = last.end && last.purpose == SERVES_DEVICE &&
			      waker->start - last.end <= INTERRUPT_TAIL_MAX;

	return is_network_input(waker->name) && !follows_device;
}

static void note_activation(struct thread *thread, int64_t time)
{
	const struct task_status *task = &thread->status;
	const struct waker *waker = &task->waker;

	/* Waiting for a lock, or being woken again while at work, is no new activation. */
	if (interrupt_thread_of(task->who.comm) && waker->kind != WAKER_TASK &&
	    (task->state == TASK_SLEEPING || task->state == TASK_UNKNOWN))
		thread->activation =
			waker->has_handler ? (struct activation){ true, waker->start, waker->name }
					   : (struct activation){ true, time };
}

static struct sleep_reason timer_reason(struct sleep_reason reason, const struct expiry *expiry,
					int32_t pid)
{
	reason.kind = SLEPT_FOR_TIMER;
	if (expiry && expiry->release.pid == pid)
		/* Within its slack, a timer is not late. */
		reason.due = MIN(MAX(reason.due, expiry->release.due), expiry->release.latest);
	else if (reason.pid)
		/* The thread may have been set to work for an earlier timer. */
		reason.blind_spot = BLIND_TIMER_UNDATED;
	return reason;
}

static enum blind_spot blind_spot_of(const struct waker *waker)
{
	if (waker->kind == WAKER_UNKNOWN)
		return waker->lacks_context ? BLIND_NO_CONTEXT : BLIND_WAKER_UNSURE;
	if (!waker->has_handler)
		return BLIND_UNNAMED_INTERRUPT;
	return waker->purpose == SERVES_CLOCK ? BLIND_NO_TIMER_EVENTS : BLIND_KERNEL_INTERRUPT;
}

static const char *device_served(const struct sleep_reasons *reasons, int32_t pid)
{
	const struct thread *waker = threads_find(reasons->states->threads, pid);

	return waker && waker->roused_by && waker->status.who.comm &&
			       text_after(waker->status.who.comm, "kworker/")
		       ? waker->roused_by
		       : NULL;
}

static struct sleep_reason sleep_reason_of(struct sleep_reasons *reasons,
					   const struct task_status *task,
					   const struct expiry *expiry, const struct event *event)
{
	const struct waker *waker = &task->waker;
	const struct interrupts *interrupts = reasons->states->interrupts;
	const struct task_status *logger = threads_status(reasons->states->threads, event->pid);
	bool is_hard = waker->kind == WAKER_INTERRUPT && !waker->is_soft;
	enum interrupt_thread thread =
		logger && !is_hard ? interrupt_thread_of(logger->who.comm) : NO_INTERRUPT_THREAD;
	struct sleep_reason reason = { .cpu = event->cpu,
				       .due = waker->has_handler ? waker->start : event->time };
	const char *interrupt = waker->has_handler ? waker->name : NULL;

	if (thread) {
		const struct activation *activation =
			&threads_find(reasons->states->threads, event->pid)->activation;

		reason.pid = event->pid;
		reason.due = activation->time;
		interrupt = interrupt ?: activation->interrupt ?: logger->who.comm;
	}
	/* The callback's exit is missing, but it cannot have outlasted its interrupt. */
	if (expiry && waker->kind == WAKER_TASK && !thread &&
	    interrupts_last(interrupts, event->cpu).end > expiry->time)
		expiry = NULL;
	if (expiry && completes_request(reasons, expiry, event))
		return disk_reason(reason, reasons);
	if (expiry || (waker->has_handler && waker->purpose == SERVES_TIMEOUTS))
		return timer_reason(reason, expiry, task->who.pid);
	/* With no flags and no softirq events, nothing says whose wakeup this thread delivers. */
	if (waker->kind == WAKER_TASK && thread == SOFTIRQ_THREAD &&
	    event->context == CONTEXT_UNKNOWN && !interrupts->has_soft) {
		reason.blind_spot = BLIND_UNNAMED_INTERRUPT;
		return reason;
	}
	if (waker->kind == WAKER_TASK && thread != HANDLER_THREAD)
		return (struct sleep_reason){ SLEPT_FOR_TASK, .pid = waker->pid,
					      .device = device_served(reasons, waker->pid) };
	if (waker->kind != WAKER_UNKNOWN && completion_behind(reasons, event, reason.due))
		return disk_reason(reason, reasons);
	if (waker->has_handler ? waker->purpose == SERVES_DEVICE : waker->kind == WAKER_TASK) {
		reason.kind = SLEPT_FOR_DEVICE;
		reason.device = interrupt;
		if (logger && !thread && may_be_loopback(interrupts, waker))
			reason.sender = logger->who;
	} else {
		reason.blind_spot = blind_spot_of(waker);
		if (waker->lacks_context)
			reason.sender =
				logger ? logger->who : (struct sched_task){ .pid = event->pid };
	}
	return reason;
}

static void on_waking(void *state, const struct slice *slice)
{
	struct sleep_reasons *reasons = state;
	struct thread *thread = slice->thread;
	const struct event *event = slice->waking.event;
	const struct expiry *expiry =
		expiry_unless_stale(reasons->states->interrupts, slice->waking.expiry, event);

	note_activation(thread, event->time);
	thread->sleep_reason = sleep_reason_of(reasons, &thread->status, expiry, event);
	if (thread->status.state != TASK_BLOCKED)
		thread->roused_by = thread->sleep_reason.kind == SLEPT_FOR_DEVICE
					    ? thread->sleep_reason.device
					    : NULL;
}

struct sleep_reason sleep_reason_for(struct sleep_reasons *reasons, const struct event *event)
{
	const struct task_states *states = reasons->states;
	const struct expiry *expiry = timers_expiry_around(states->timers, event);
	const struct task_status *logger = threads_status(states->threads, event->pid);
	struct task_status nobody = { .who.pid = PID_UNKNOWN };

	waker_find(&nobody.waker, states->interrupts, event, true,
		   timers_show_cause(states->timers, expiry, PID_UNKNOWN, CPU_UNKNOWN, event),
		   logger ? logger->who.comm : NULL, NULL);
	return sleep_reason_of(reasons, &nobody, expiry, event);
}

const struct subscription sleep_reason_events[] = {
	{ SLICES(task_state_events, SLICE_WAKING, on_waking) },
	{ .part = interrupt_events },
	{ .part = timer_events },
	{ &block_rq_complete, on_completion },
	{ &sched_switch, on_switch },
	{ NULL },
};
