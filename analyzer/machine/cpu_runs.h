/*
 * Who had each CPU. All of a recorded CPU's time is handed on, in order, as runs of a task or as
 * time that the recording cannot explain. Only a run's end confirms it, so it is handed on then.
 */
#ifndef ANALYZER_MACHINE_CPU_RUNS_H
#define ANALYZER_MACHINE_CPU_RUNS_H

#include "analyzer/machine/power.h"
#include "analyzer/machine/priority.h"
#include "analyzer/machine/suspends.h"
#include "analyzer/machine/thread_exits.h"
#include "analyzer/tally/pending_segments.h"

/* A run, or as much of it as had one priority. It may last no time at all. */
struct cpu_run {
	unsigned int cpu;
	int64_t start, end;
	bool is_known; /* if not, only `frequencies` says more */
	struct sched_task task; /* with the name that it has at the end */
	bool is_undated; /* its priority changed with no event, and `task` has the higher one */

	/* Only with `by_frequency`: its parts, tagged with their kHz, and the kHz at its end. */
	const struct segments *frequencies;
	key_value khz;
};

typedef void cpu_run_handler(void *owner, const struct cpu_run *run);

struct running_cpu;

struct cpu_runs {
	/* To learn the frequencies of runs, set this and hand `frequency_events` to `power`. */
	bool by_frequency;
	struct power power;

	const struct context *context;
	cpu_run_handler *on_run;
	void *owner;
	VECTOR(struct running_cpu) cpus;
	struct map threads;
	size_t waiting_pieces;
	struct boosts boosts;
	struct suspends suspends;
	struct thread_exits exits;
	int64_t suspended_time, cokernel_time, contradicted_time; /* within the window */
};

/* List them before your own handlers, and the run that a switch ends has come when those see it. */
extern const struct subscription cpu_run_events[];

void cpu_runs_init(struct cpu_runs *runs, const struct context *context, cpu_run_handler *on_run,
		   void *owner);
/* For an owner that takes the changes of `power` itself, and passes on those that it wants. */
void cpu_runs_set_frequency(struct cpu_runs *runs, unsigned int number, int64_t time,
			    key_value khz);
/* Hands on each CPU's last runs. */
void cpu_runs_finish(struct cpu_runs *runs);
/* Says what suspends, a co-kernel and missing switches took. Call it after cpu_runs_finish(). */
void cpu_runs_warn(const struct cpu_runs *runs);
void cpu_runs_deinit(struct cpu_runs *runs);

#endif
