/*
 * Who or what woke a task. A record carries the pid of whichever task had the CPU, so a wakeup from
 * an interrupt looks like the work of the task that was interrupted, which it is not.
 */
#ifndef ANALYZER_MACHINE_WAKERS_H
#define ANALYZER_MACHINE_WAKERS_H

#include "analyzer/machine/interrupts.h"

/* On its way out of an interrupt, the kernel runs softirqs or hands them on, well within this. */
#define INTERRUPT_TAIL_MAX NS_PER_MS

struct waker {
	enum waker_kind {
		WAKER_UNKNOWN,
		WAKER_TASK,
		WAKER_INTERRUPT,
	} kind;
	int32_t pid; /* the task that had the CPU, also for an interrupt */
	uint16_t cpu;
	bool is_soft;
	bool lacks_context; /* it is unknown only because nothing says whether an interrupt was on
			     */
	bool has_handler; /* the interrupt's own events were recorded, which gives the next three */
	const char *name; /* of the handler, or of the task */
	enum handler_purpose purpose;
	int64_t start; /* of the handler */
};

#define NO_CONTEXT_ADVICE                                                                    \
	"nothing tells a task's wakeups from an interrupt's; record the irq events, on x86 " \
	"with irq_vectors, or use a trace.dat or text with its flags column (trace-cmd report -l)"

enum timer_evidence {
	NO_TIMER_EVIDENCE,
	IN_TIMER_CALLBACK,
	OUTSIDE_TIMER_CALLBACKS,
};

/*
 * The waker behind EVENT, a sched_waking or, if not IS_WAKING, a sched_wakeup. LOGGER is the name
 * of the task that logged it, and WOKEN, which may be NULL, that of the woken one.
 */
void waker_find(struct waker *waker, const struct interrupts *interrupts, const struct event *event,
		bool is_waking, enum timer_evidence timers, const char *logger, const char *woken);

/* Kernel threads that do an interrupt's work. */
enum interrupt_thread {
	NO_INTERRUPT_THREAD,
	SOFTIRQ_THREAD, /* ksoftirqd/N and ktimers/N */
	HANDLER_THREAD, /* irq/N-NAME */
};

/* COMM may be NULL. */
enum interrupt_thread interrupt_thread_of(const char *comm);

#endif
