#include "analyzer/machine/interrupts.h"

#include "formats/events/sched.h"
#include "util/text.h"

/* More than any kernel nests. Past these, the oldest handler has lost its exit. */
#define HARD_MAX 8
#define SOFT_MAX 8
#define OWN_TIMES_MAX 65536
#define PAUSED (-1)

/* An exit names its handler by one of these, with the number of its irq or vector added. */
enum {
	ID_IRQ = 1,
	ID_IPI,
	ID_VECTOR,
	ID_SOFTIRQ
};
#define ID(kind, number) ((uint64_t)(kind) << 32 | (uint32_t)(number))

struct interrupt_cpu {
	struct handler hard[HARD_MAX]; /* the innermost last */
	struct handler soft[SOFT_MAX]; /* each in another thread */
	size_t hard_count, soft_count;
	struct handler *running_soft; /* that of the task which has the CPU, or NULL */
	bool ipi_is_inside; /* the innermost irq_handler has an ipi_entry, and stands for it */
	int64_t blind_until; /* the end of its latest gap */
	int64_t last_change; /* its latest switch, or exit of a handler */
	struct ended_interrupt last;
};

static __attribute__((noinline)) struct interrupt_cpu *add_cpu(struct interrupts *interrupts,
							       unsigned int number)
{
	return *VECTOR_REACH(&interrupts->cpus, number) = NEW(struct interrupt_cpu);
}

static inline struct interrupt_cpu *find_cpu(struct interrupts *interrupts, unsigned int number)
{
	return (number < interrupts->cpus.count ? interrupts->cpus.at[number] : NULL)
		       ?: add_cpu(interrupts, number);
}

static struct handler *innermost(struct interrupt_cpu *cpu)
{
	return cpu->hard_count ? &cpu->hard[cpu->hard_count - 1] : cpu->running_soft;
}

static void pause_handler(struct handler *handler, int64_t time)
{
	if (!handler || handler->resumed == PAUSED)
		return;
	if (handler->own_times.count < OWN_TIMES_MAX)
		*VECTOR_PUSH(&handler->own_times) = (struct time_range){ handler->resumed, time };
	handler->resumed = PAUSED;
}

static void resume_handler(struct handler *handler, int64_t time)
{
	if (handler)
		handler->resumed = time;
}

/* Exchanges it with the last one, so that both keep their memory for later calls. */
static void remove_soft(struct interrupt_cpu *cpu, struct handler *handler)
{
	struct handler *last = &cpu->soft[--cpu->soft_count], removed = *handler;

	if (cpu->running_soft == handler)
		cpu->running_soft = NULL;
	else if (cpu->running_soft == last)
		cpu->running_soft = handler;
	*handler = *last;
	*last = removed;
}

/* Drops the hard handlers from DEPTH inwards, whose exits are missing. */
static void drop_hard(struct interrupt_cpu *cpu, size_t depth, uint64_t *counter)
{
	*counter += cpu->hard_count - depth;
	cpu->hard_count = depth;
	cpu->ipi_is_inside = false;
}

static void drop_all(struct interrupt_cpu *cpu, uint64_t *counter)
{
	drop_hard(cpu, 0, counter);
	*counter += cpu->soft_count;
	cpu->soft_count = 0;
	cpu->running_soft = NULL;
	cpu->last.end = 0;
}

/* A handler that has lost its entry or its exit may have had the CPU from EARLIEST until EVENT. */
static void doubt(struct interrupts *interrupts, struct interrupt_cpu *cpu, int64_t earliest,
		  const struct event *event)
{
	hand_out(interrupts->watchers,
		 &(struct slice){ MAX(earliest, cpu->last_change), event->time, .cpu = event->cpu,
				  .kind = SLICE_HALF_A_HANDLER });
	cpu->last_change = event->time;
}

static void end_unbegun(struct interrupts *interrupts, struct interrupt_cpu *cpu,
			const struct event *event)
{
	interrupts->unbegun++;
	if (!innermost(cpu))
		doubt(interrupts, cpu, cpu->blind_until, event);
}

/* A hard handler's exit went missing, so the time of the softirq around it is unknown too. */
static void drop_stale_hard(struct interrupts *interrupts, struct interrupt_cpu *cpu,
			    const struct event *event)
{
	if (!cpu->hard_count)
		return;
	doubt(interrupts, cpu, (cpu->running_soft ?: cpu->hard)->start, event);
	drop_hard(cpu, 0, &interrupts->unended);
	if (cpu->running_soft) {
		remove_soft(cpu, cpu->running_soft);
		interrupts->unended++;
	}
}

static void begin(struct handler *handler, const struct event *event, uint64_t id, const char *name,
		  enum handler_purpose purpose)
{
	handler->name = name;
	handler->start = handler->resumed = event->time;
	handler->irq = id >> 32 == ID_IRQ ? (int32_t)id : IRQ_UNNUMBERED;
	handler->pid = event->pid;
	handler->is_soft = id >> 32 == ID_SOFTIRQ;
	handler->purpose = purpose;
	handler->own_times.count = 0;
	handler->id = id;
}

static void hand_on(const struct interrupts *interrupts, const struct handler *handler,
		    const struct event *exit)
{
	const struct time_ranges *parts = &handler->own_times;
	struct slice slice;

	slice.task.comm = handler->name;
	slice.task.pid = handler->pid;
	slice.handler.entry = handler->start;
	slice.handler.exit = exit->time;
	slice.handler.own_time = 0;
	slice.handler.irq = handler->irq;
	slice.handler.is_soft = handler->is_soft;
	VECTOR_EACH(part, parts)
		slice.handler.own_time += part->end - part->start;
	VECTOR_EACH(part, parts) {
		slice_init(&slice, SLICE_HANDLER, part->start, part->end, exit->cpu, NULL);
		slice.handler.is_last_part = part + 1 == parts->at + parts->count;
		hand_out(interrupts->watchers, &slice);
	}
}

static void end(struct interrupts *interrupts, struct interrupt_cpu *cpu, struct handler *handler,
		const struct event *event)
{
	pause_handler(handler, event->time);
	cpu->last_change = event->time;
	if (handler->start < cpu->blind_until)
		interrupts->across_gap++;
	else if (suspends_overlap(&interrupts->suspends, handler->start, event->time))
		interrupts->across_suspend++;
	else if (handler->own_times.count == OWN_TIMES_MAX)
		interrupts->unended++;
	else if (is_watched(interrupts->watchers, SLICE_HANDLER))
		hand_on(interrupts, handler, event);
}

/* The CPU of EVENT. With no switches, only another task's event shows that a softirq was left. */
static struct interrupt_cpu *cpu_of(struct interrupts *interrupts, const struct event *event)
{
	struct interrupt_cpu *cpu = find_cpu(interrupts, event->cpu);
	struct handler *soft = cpu->running_soft;

	if (event->pid == PID_UNKNOWN)
		return cpu;
	if (cpu->hard_count && cpu->hard->pid != event->pid && cpu->hard->pid != PID_UNKNOWN) {
		drop_stale_hard(interrupts, cpu, event);
	} else if (soft && soft->pid != event->pid && soft->pid != PID_UNKNOWN) {
		remove_soft(cpu, soft);
		interrupts->preempted_unseen++;
	}
	return cpu;
}

/* The place of the open hard handler ID, or the count of them. */
static size_t hard_depth(const struct interrupt_cpu *cpu, uint64_t id)
{
	size_t depth = 0;

	while (depth < cpu->hard_count && cpu->hard[depth].id != id)
		depth++;
	return depth;
}

static void enter_hard(struct interrupts *interrupts, const struct event *event, uint64_t id,
		       const char *name, enum handler_purpose purpose)
{
	struct interrupt_cpu *cpu = cpu_of(interrupts, event);

	interrupts->has_hard = true;
	interrupts->has_clock |= purpose == SERVES_CLOCK;
	/* No interrupt nests in itself. */
	if (hard_depth(cpu, id) < cpu->hard_count || cpu->hard_count == HARD_MAX)
		drop_stale_hard(interrupts, cpu, event);
	pause_handler(innermost(cpu), event->time);
	cpu->ipi_is_inside = false;
	begin(&cpu->hard[cpu->hard_count++], event, id, name, purpose);
}

static void leave_hard(struct interrupts *interrupts, const struct event *event, uint64_t id)
{
	struct interrupt_cpu *cpu = cpu_of(interrupts, event);
	size_t depth = hard_depth(cpu, id);

	if (depth == cpu->hard_count) {
		end_unbegun(interrupts, cpu, event);
		return;
	}

	struct handler *handler = &cpu->hard[depth];

	/* If a handler inside it has lost its exit, nothing says when this one went on. */
	if (depth + 1 < cpu->hard_count) {
		drop_hard(cpu, depth, &interrupts->unended);
	} else {
		end(interrupts, cpu, handler, event);
		cpu->hard_count--;
		cpu->ipi_is_inside = false;
	}
	cpu->last = (struct ended_interrupt){ handler->name, handler->purpose, handler->start,
					      event->time };
	resume_handler(innermost(cpu), event->time);
}

/* Drivers name their interrupts as they like, so this errs towards calling one a clock. */
static enum handler_purpose purpose_by_name(const char *name)
{
	static const char *const clocks[] = { "timer", "Timer", "tick", "Tick",
					      "twd",   "mct",	"hpet", "clockevent" };

	if (!name || text_after(name, "IPI"))
		return SERVES_KERNEL;
	for (size_t i = 0; i < COUNT_OF(clocks); i++) {
		if (strstr(name, clocks[i]))
			return SERVES_CLOCK;
	}
	return SERVES_DEVICE;
}

static void on_irq_entry(void *state, const struct event *event)
{
	struct interrupts *interrupts = state;
	const struct irq_handler *irq = EVENT_FIELDS(irq_handler, event);

	enter_hard(interrupts, event, ID(ID_IRQ, irq->irq), irq->name,
		   MEMO(&interrupts->purposes, (uintptr_t)irq->name, purpose_by_name(irq->name)));
}

static void on_irq_exit(void *interrupts, const struct event *event)
{
	leave_hard(interrupts, event, ID(ID_IRQ, EVENT_FIELDS(irq_handler, event)->irq));
}

/* From Linux 5.10 an IPI is an irq_handler called "IPI" too. It counts once, under its reason. */
static void on_ipi_entry(void *interrupts, const struct event *event)
{
	struct interrupt_cpu *cpu = cpu_of(interrupts, event);
	struct handler *outer = cpu->hard_count ? innermost(cpu) : NULL;
	const char *reason = EVENT_FIELDS(ipi, event)->reason;

	if (outer && outer->irq != IRQ_UNNUMBERED && outer->purpose == SERVES_KERNEL) {
		outer->name = reason ?: outer->name;
		cpu->ipi_is_inside = true;
	} else {
		enter_hard(interrupts, event, ID(ID_IPI, 0),
			   reason ?: ((struct interrupts *)interrupts)->ipi_name, SERVES_KERNEL);
	}
}

static void on_ipi_exit(void *interrupts, const struct event *event)
{
	struct interrupt_cpu *cpu = cpu_of(interrupts, event);

	if (cpu->ipi_is_inside)
		cpu->ipi_is_inside = false;
	else
		leave_hard(interrupts, event, ID(ID_IPI, 0));
}

static void on_vector_entry(void *state, const struct event *event)
{
	struct interrupts *interrupts = state;
	size_t vector = interrupts->recording->tracepoints.at[event->type] - x86_vector_entries;

	enter_hard(interrupts, event, ID(ID_VECTOR, vector), interrupts->vector_names[vector],
		   vector == X86_local_timer ? SERVES_CLOCK : SERVES_KERNEL);
}

static void on_vector_exit(void *state, const struct event *event)
{
	struct interrupts *interrupts = state;
	size_t vector = interrupts->recording->tracepoints.at[event->type] - x86_vector_exits;

	leave_hard(interrupts, event, ID(ID_VECTOR, vector));
}

static const struct {
	const char *name;
	enum handler_purpose purpose;
} softirqs[SOFTIRQS] = {
	{ "HI", SERVES_DEVICE },      { "TIMER", SERVES_TIMEOUTS }, { "NET_TX", SERVES_DEVICE },
	{ "NET_RX", SERVES_DEVICE },  { "BLOCK", SERVES_DEVICE },   { "IRQ_POLL", SERVES_DEVICE },
	{ "TASKLET", SERVES_DEVICE }, { "SCHED", SERVES_KERNEL },   { "HRTIMER", SERVES_CLOCK },
	{ "RCU", SERVES_KERNEL },
};

static void on_softirq_entry(void *state, const struct event *event)
{
	struct interrupts *interrupts = state;
	struct interrupt_cpu *cpu = cpu_of(interrupts, event);
	uint32_t vec = EVENT_FIELDS(softirq, event)->vec;

	interrupts->has_soft = true;
	/* A softirq runs neither inside a hard interrupt nor inside another of the same thread. */
	drop_stale_hard(interrupts, cpu, event);
	if (cpu->running_soft || cpu->soft_count == SOFT_MAX) {
		remove_soft(cpu, cpu->running_soft ?: cpu->soft);
		interrupts->unended++;
	}
	cpu->running_soft = &cpu->soft[cpu->soft_count++];
	begin(cpu->running_soft, event, ID(ID_SOFTIRQ, vec),
	      vec < SOFTIRQS ? interrupts->softirq_names[vec] : NULL,
	      vec < SOFTIRQS ? softirqs[vec].purpose : SERVES_KERNEL);
}

static void on_softirq_exit(void *state, const struct event *event)
{
	struct interrupts *interrupts = state;
	struct interrupt_cpu *cpu = cpu_of(interrupts, event);

	drop_stale_hard(interrupts, cpu, event);

	struct handler *handler = cpu->running_soft;

	if (handler && handler->id == ID(ID_SOFTIRQ, EVENT_FIELDS(softirq, event)->vec)) {
		end(interrupts, cpu, handler, event);
	} else {
		end_unbegun(interrupts, cpu, event);
		interrupts->unended += handler != NULL;
	}
	if (handler)
		remove_soft(cpu, handler);
}

static void on_switch(void *state, const struct event *event)
{
	struct interrupts *interrupts = state;
	const struct task_switch *change = EVENT_FIELDS(task_switch, event);
	struct interrupt_cpu *cpu = cpu_of(interrupts, event);

	drop_stale_hard(interrupts, cpu, event);
	cpu->last.end = 0;
	cpu->last_change = event->time;
	/* The idle task cannot leave a softirq half done, and a dead thread does not return to one.
	 */
	if (cpu->running_soft && (change->prev_pid <= 0 || change->prev_state == SWITCH_DEAD)) {
		remove_soft(cpu, cpu->running_soft);
		interrupts->unended++;
	}
	pause_handler(cpu->running_soft, event->time);
	cpu->running_soft = NULL;
	for (size_t i = 0; i < cpu->soft_count; i++) {
		if (cpu->soft[i].pid == change->next_pid)
			cpu->running_soft = &cpu->soft[i];
	}
	resume_handler(cpu->running_soft, event->time);
}

static void on_gap(void *state, const struct event *event)
{
	struct interrupts *interrupts = state;
	struct interrupt_cpu *cpu = find_cpu(interrupts, event->cpu);

	if (innermost(cpu))
		doubt(interrupts, cpu, (cpu->running_soft ?: cpu->hard)->start, event);
	drop_all(cpu, &interrupts->across_gap);
	cpu->blind_until = MAX(cpu->blind_until, event->gap.end);
}

#define VECTOR_EVENTS(name)                                   \
	{ &x86_vector_entries[X86_##name], on_vector_entry }, \
		{ &x86_vector_exits[X86_##name], on_vector_exit },

/* clang-format off */
/* A gap among the switches hides when a softirq's thread was off its CPU. */
static const struct subscription switch_events[] = {
	{ &sched_switch, on_switch },
	{ GAPS, on_gap },
	{ NULL },
};

const struct subscription interrupt_events[] = {
	{ &irq_handler_entry, on_irq_entry },
	{ &irq_handler_exit, on_irq_exit },
	{ &softirq_entry, on_softirq_entry },
	{ &softirq_exit, on_softirq_exit },
	{ &ipi_entry, on_ipi_entry },
	{ &ipi_exit, on_ipi_exit },
	X86_VECTORS(VECTOR_EVENTS)
	{ .tracker = switch_events, .is_optional = true },
	{ NOTE_SUSPENDS(interrupts, suspends) },
	{ GAPS, on_gap },
	{ NULL },
};
/* clang-format on */

static const char *intern(const struct recording *recording, const char *name)
{
	return names_intern(recording->names, name, strlen(name));
}

void interrupts_init(struct interrupts *interrupts, const struct recording *recording,
		     const struct watchers *watchers)
{
#define VECTOR_NAME(name) #name,
	static const char *const vectors[] = { X86_VECTORS(VECTOR_NAME) };

	*interrupts =
		(struct interrupts){ recording, watchers, .ipi_name = intern(recording, "IPI") };
	for (size_t i = 0; i < SOFTIRQS; i++)
		interrupts->softirq_names[i] = intern(recording, softirqs[i].name);
	for (size_t i = 0; i < X86_VECTOR_COUNT; i++)
		interrupts->vector_names[i] = intern(recording, vectors[i]);
}

void interrupts_finish(struct interrupts *interrupts)
{
	VECTOR_EACH(cpu, &interrupts->cpus) {
		if (*cpu)
			drop_all(*cpu, &interrupts->unended);
	}
}

void interrupts_deinit(struct interrupts *interrupts)
{
	VECTOR_EACH(cpu, &interrupts->cpus) {
		for (size_t i = 0; *cpu && i < HARD_MAX; i++)
			free((*cpu)->hard[i].own_times.at);
		for (size_t i = 0; *cpu && i < SOFT_MAX; i++)
			free((*cpu)->soft[i].own_times.at);
		free(*cpu);
	}
	free(interrupts->cpus.at);
}

const struct handler *interrupts_current(const struct interrupts *interrupts,
					 const struct event *event)
{
	struct interrupt_cpu *cpu =
		event->cpu < interrupts->cpus.count ? interrupts->cpus.at[event->cpu] : NULL;
	const struct handler *handler = cpu ? innermost(cpu) : NULL;

	if (!handler || (handler->pid != event->pid && event->pid != PID_UNKNOWN))
		return NULL;
	/* The record's own flags are surer than a handler whose exit may be missing. */
	if (event->context != CONTEXT_UNKNOWN &&
	    event->context != (handler->is_soft ? CONTEXT_SOFTIRQ : CONTEXT_HARDIRQ))
		return NULL;
	return handler;
}

struct ended_interrupt interrupts_last(const struct interrupts *interrupts, unsigned int cpu)
{
	if (cpu < interrupts->cpus.count && interrupts->cpus.at[cpu])
		return interrupts->cpus.at[cpu]->last;
	return (struct ended_interrupt){ 0 };
}
