/*
 * Who had each CPU. All of a recorded CPU's time is handed on, in order, as runs of a task or as
 * time that the recording cannot explain. Only a run's end confirms it, so it is handed on then.
 */
#ifndef ANALYZER_MACHINE_CPU_RUNS_H
#define ANALYZER_MACHINE_CPU_RUNS_H

#include "analyzer/machine/cgroups.h"
#include "analyzer/machine/power.h"
#include "analyzer/tally/pending_segments.h"

struct running_cpu;

struct cpu_runs {
	const struct context *context;
	struct threads *threads;
	const struct watchers *watchers;
	struct power *power; /* NULL unless someone wants the frequencies of runs */
	const struct cgroups *cgroups;

	VECTOR(struct running_cpu) cpus;
	size_t waiting_parts;
	struct suspends suspends;
	int64_t suspended_time, cokernel_time, contradicted_time; /* within the window */
};

extern const struct subscription cpu_run_events[], run_frequency_events[];

/* A run may last no time at all. */
#define RUNS(handler) SLICES(cpu_run_events, SLICE_RUN, handler)
/* Gives runs their `frequencies`. Each is tagged with the CPU's kHz and this bit. */
#define RUN_FREQUENCIES .part = run_frequency_events, .is_live = true
#define FREQUENCY_ERA_SHIFT 34 /* The bits from here up only keep parts from being joined. */
#define FREQUENCY_HAS_ACTIVITY (1ULL << 33) /* other events tell whether the CPU was active */
#define FREQUENCY_IS_KNOWN (1ULL << 32)

static inline key_value frequency_khz(key_value tag)
{
	return tag & FREQUENCY_IS_KNOWN ? (uint32_t)tag : KEY_UNKNOWN;
}

/* Hands out each CPU's last runs. */
void cpu_runs_finish(struct cpu_runs *runs);
/* Says what suspends, a co-kernel and missing switches took. */
void cpu_runs_warn(const struct cpu_runs *runs, struct notes *warnings);
void cpu_runs_deinit(struct cpu_runs *runs);

#endif
