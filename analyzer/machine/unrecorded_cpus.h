/*
 * A recording may leave CPUs out, as `trace-cmd record -M` and `perf record -C` do. A thread that
 * waits for a CPU can then get one of those unseen, and must not seem to wait until it shows again.
 *
 * Only the end of the recording shows that a CPU logged nothing. So all CPUs count as recorded at
 * first, and the pass is made again if a wakeup named one that was not.
 */
#ifndef ANALYZER_MACHINE_UNRECORDED_CPUS_H
#define ANALYZER_MACHINE_UNRECORDED_CPUS_H

#include "analyzer/declare/analysis.h"
#include "formats/events/sched.h"

#define ON_UNRECORDED_CPU "of a thread that may have run on a CPU that was not recorded"

/* The CPU that a thread was put on to wait. */
struct placement {
	int64_t time;
	uint16_t cpu; /* or CPU_UNKNOWN */
	bool is_sure; /* A sched_waking tells only where the thread was before. */
};

/* Set `context`, zero the rest, and free `cpus.at`. */
struct unrecorded_cpus {
	const struct context *context;
	bool any; /* a wakeup names a CPU that is known not to be recorded */
	VECTOR(struct waited_cpu {
		bool is_named; /* by a wakeup */
		bool has_switched;
		int64_t went_idle; /* its latest switch to the idle task */
	})
	cpus;
};

void unrecorded_cpus_start(struct unrecorded_cpus *cpus);
/* Asks for another pass if a wakeup named a CPU that was not recorded. */
void unrecorded_cpus_finish(const struct unrecorded_cpus *cpus);

/* Where the wakeup EVENT puts its thread. */
static inline struct placement unrecorded_cpus_place(struct unrecorded_cpus *cpus,
						     const struct event *event, bool is_sure)
{
	int32_t cpu = EVENT_FIELDS(wakeup, event)->target_cpu;

	if (cpu < 0 || cpu >= CPUS_MAX)
		return (struct placement){ event->time, CPU_UNKNOWN, is_sure };
	VECTOR_REACH(&cpus->cpus, cpu)->is_named = true;
	return (struct placement){ event->time, cpu, is_sure };
}

static inline void unrecorded_cpus_on_switch(struct unrecorded_cpus *cpus,
					     const struct event *event)
{
	struct waited_cpu *cpu = VECTOR_REACH(&cpus->cpus, event->cpu);

	cpu->has_switched = true;
	if (!EVENT_FIELDS(task_switch, event)->next_pid)
		cpu->went_idle = event->time;
}

static inline struct waited_cpu waited_cpu(const struct unrecorded_cpus *cpus, unsigned int number)
{
	return number < cpus->cpus.count ? cpus->cpus.at[number] : (struct waited_cpu){ 0 };
}

/*
 * Whether a thread that has waited since PLACEMENT may have run unseen. LAST_CPU is the one that it
 * gets now, or CPU_UNKNOWN.
 */
bool may_have_run_unseen(const struct unrecorded_cpus *cpus, const struct placement *placement,
			 unsigned int last_cpu);

#endif
