/*
 * Which interrupt handlers are under way on each CPU, and the time that each has to itself. Hard
 * interrupts nest in softirqs and in each other. On PREEMPT_RT a softirq runs in a thread, and
 * waits while that thread is off its CPU.
 */
#ifndef ANALYZER_MACHINE_INTERRUPTS_H
#define ANALYZER_MACHINE_INTERRUPTS_H

#include "analyzer/machine/suspends.h"
#include "formats/events/irq.h"
#include "util/memo.h"
#include "util/time_ranges.h"

#define IRQ_UNNUMBERED (-1)
#define SOFTIRQS 10

/* What an interrupt is for, as far as its event and its name tell. */
enum handler_purpose {
	SERVES_DEVICE,
	SERVES_CLOCK, /* the hardware timer, and the softirq that runs high-resolution timers */
	SERVES_TIMEOUTS, /* the softirq that runs the timers which count in ticks */
	SERVES_KERNEL, /* other CPUs, the scheduler and RCU */
};

/* One call of a handler. */
struct handler {
	const char *name;
	int64_t start;
	int32_t irq; /* the number in /proc/interrupts, or IRQ_UNNUMBERED */
	int32_t pid; /* the task on whose stack it runs */
	bool is_soft;
	enum handler_purpose purpose;
	struct time_ranges own_times; /* in order; complete when it has ended */

	uint64_t id; /* what its exit event has to name */
	int64_t resumed; /* when it last got the CPU; -1 while it has not got it */
};

/* A hard interrupt that has ended, with no switch on its CPU since. */
struct ended_interrupt {
	const char *name;
	enum handler_purpose purpose;
	int64_t start, end; /* `end` is 0 if there is none */
};

struct interrupt_cpu;

struct interrupts {
	const struct recording *recording;
	const struct watchers *watchers;

	VECTOR(struct interrupt_cpu *) cpus;
	const char *softirq_names[SOFTIRQS], *vector_names[X86_VECTOR_COUNT], *ipi_name;
	struct memo purposes; /* by a handler's name */
	struct suspends suspends;
	bool has_hard, has_soft; /* it has met such events */
	bool has_clock; /* among the hard ones, that of the clock */
	uint64_t across_gap, across_suspend, unended, unbegun, preempted_unseen;
};

void interrupts_init(struct interrupts *interrupts, const struct recording *recording,
		     const struct watchers *watchers);
void interrupts_deinit(struct interrupts *interrupts);
/* Counts the calls that are still under way as unended. */
void interrupts_finish(struct interrupts *interrupts);

extern const struct subscription interrupt_events[];

/* Each call that has both its entry and its exit, in as many parts as others cut it into. */
#define HANDLERS(handler) SLICES(interrupt_events, SLICE_HANDLER, handler)

/* The innermost handler that EVENT was logged in, as far as the handlers' events tell; or NULL. */
const struct handler *interrupts_current(const struct interrupts *interrupts,
					 const struct event *event);
struct ended_interrupt interrupts_last(const struct interrupts *interrupts, unsigned int cpu);

#endif
