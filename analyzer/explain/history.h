/*
 * What every thread and CPU did during the stalls. A path can lead to any thread, and which ones it
 * does shows only at the stall's end, so all of them are remembered, but only for those times.
 */
#ifndef ANALYZER_EXPLAIN_HISTORY_H
#define ANALYZER_EXPLAIN_HISTORY_H

#include "analyzer/explain/sleep_reasons.h"
#include "analyzer/explain/spins.h"

struct past_stay {
	int64_t start, end;
	enum task_state state;
	uint16_t cpu;
	struct sched_task who; /* its priority is INT32_MIN if unknown */
	bool was_woken;
	struct sleep_reason reason; /* unless it is running or runnable */
	/*
	 * A runnable thread that was moved to `cpu` was not yet there before `moved_after`. Until
	 * then it waited on `first_cpu`, which is CPU_UNKNOWN if the recording does not tell.
	 */
	int64_t moved_after;
	uint16_t first_cpu;
	uint16_t moved_from; /* where its wait is known to have begun, if not on `cpu` */
};

struct thread_history {
	VECTOR(struct past_stay) stays;
	struct sleep_reason latest; /* by its latest waking */
	/* When it exited during a stall. It is 0 if it did not, or if its pid has run again. */
	int64_t exited;
};

/* The `pid` of the time in which a handler ran whose entry or exit is missing. */
#define DOUBTFUL_HANDLER 0

struct cpu_history {
	struct cpu_log runs, handlers;
	int64_t covered; /* its runs are known up to here */
	int32_t logger; /* that has logged a waking since the last switch; see has_logger */
	bool has_logger, has_other_logger;
	bool doubts_run; /* the run at hand is contradicted by those */
};

struct history {
	const struct time_ranges *windows;
	struct task_states states;
	struct sleep_reasons reasons;
	struct spins spins;
	struct map threads; /* by pid */
	VECTOR(struct cpu_history) cpus;
	size_t kept; /* stays, runs and handlers */
	bool has_one_cpu, is_finished;
};

void history_init(struct history *history, const struct context *context,
		  const struct time_ranges *windows);
void history_deinit(struct history *history);
/* The recording has ended. */
void history_finish(struct history *history);

extern const struct subscription history_events[];

/* Forgets what ended by TIME. */
void history_forget(struct history *history, int64_t time);

static inline size_t history_size(const struct history *history)
{
	return history->kept + history->spins.kept;
}

#endif
