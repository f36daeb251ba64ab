#include "analyzer/machine/wakers.h"

#include "formats/events/sched.h"
#include "util/number.h"
#include "util/text.h"

static bool is_numbered(const char *comm, const char *prefix)
{
	const char *rest = text_after(comm, prefix);

	return rest && is_digit(*rest);
}

enum interrupt_thread interrupt_thread_of(const char *comm)
{
	if (!comm || (*comm != 'k' && *comm != 'i'))
		return NO_INTERRUPT_THREAD;
	if (is_numbered(comm, "ksoftirqd/") || is_numbered(comm, "ktimers/") ||
	    is_numbered(comm, "ktimersoftd/"))
		return SOFTIRQ_THREAD;
	return is_numbered(comm, "irq/") ? HANDLER_THREAD : NO_INTERRUPT_THREAD;
}

/* By then the record's flags no longer say that an interrupt is under way. */
static void find_waker_of_softirq_thread(struct waker *waker, const struct interrupts *interrupts,
					 const struct event *event)
{
	struct ended_interrupt last = interrupts_last(interrupts, event->cpu);

	if (!last.end || event->time - last.end > INTERRUPT_TAIL_MAX)
		return;
	waker->kind = WAKER_INTERRUPT;
	waker->has_handler = true;
	waker->name = last.name;
	waker->purpose = last.purpose;
	waker->start = last.start;
}

/*
 * Whether a waking with no flags would have been seen to lie in an interrupt. On x86 the clock's
 * interrupt has no irq_handler events, so those of the devices are not enough.
 */
static bool shows_all_interrupts(const struct interrupts *interrupts, enum timer_evidence timers)
{
	return interrupts->has_clock || (interrupts->has_hard && timers == OUTSIDE_TIMER_CALLBACKS);
}

void waker_find(struct waker *waker, const struct interrupts *interrupts, const struct event *event,
		bool is_waking, enum timer_evidence timers, const char *logger, const char *woken)
{
	const struct handler *handler = interrupts_current(interrupts, event);

	*waker = (struct waker){ WAKER_UNKNOWN, event->pid, event->cpu };
	if (handler || event->context == CONTEXT_SOFTIRQ || event->context == CONTEXT_HARDIRQ) {
		waker->is_soft = handler ? handler->is_soft : event->context == CONTEXT_SOFTIRQ;
		/* A sched_wakeup may be logged by the IPI that finishes another CPU's waking. */
		if (!is_waking && !waker->is_soft &&
		    (!handler || handler->purpose == SERVES_KERNEL))
			return;
		waker->kind = WAKER_INTERRUPT;
		waker->has_handler = handler;
		if (handler) {
			waker->name = handler->name;
			waker->purpose = handler->purpose;
			waker->start = handler->start;
		}
	} else if (timers == IN_TIMER_CALLBACK && !event->context &&
		   interrupt_thread_of(logger) != SOFTIRQ_THREAD) {
		waker->kind = WAKER_INTERRUPT;
	} else if (interrupt_thread_of(woken) == SOFTIRQ_THREAD) {
		find_waker_of_softirq_thread(waker, interrupts, event);
	} else if (event->pid == 0) {
		/* Only interrupts wake tasks on an idle CPU. */
		waker->kind = is_waking && !event->context ? WAKER_INTERRUPT : WAKER_UNKNOWN;
	} else if (event->pid > 0 &&
		   (event->context == CONTEXT_TASK || shows_all_interrupts(interrupts, timers))) {
		waker->kind = WAKER_TASK;
		waker->name = logger;
	} else {
		waker->lacks_context = event->pid > 0;
	}
}
