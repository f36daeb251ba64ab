/* The cycles of threads that timers release: when each was released, started and ended. */
#ifndef ANALYZER_CYCLES_CYCLES_H
#define ANALYZER_CYCLES_CYCLES_H

#include "analyzer/cycles/period.h"
#include "analyzer/machine/machine.h"

#define NOT_YET (-1)

/* How much the recording shows of a cycle's lateness, or of its response. */
enum cycle_part {
	PART_UNSEEN,
	PART_WHOLE,
	PART_CUT, /* Events were lost, so only a lower bound is known. */
	PART_LAST, /* It has no end, as the recording or the thread ended first. */
	PART_LAST_AWAKE, /* The same, and the thread was then running, runnable or blocked. */
};

struct cycle {
	int64_t release;
	int64_t start, end; /* of a part that is not whole: as far as it was seen */
	enum cycle_part lateness, response;
	struct sched_task who;
	uint16_t cpu; /* on which it started, or CPU_UNKNOWN */
};

/* A thread that a timer has released. */
struct loop {
	int32_t pid;
	int64_t first_release; /* tells it from earlier threads that had the same pid */
	struct period_counts distances;

	bool has_cycle;
	struct cycle cycle; /* the latest */
	int64_t noticed; /* when the timer of that cycle expired */
	int64_t asked; /* that release on the timer's own clock, which is free of jitter */
	int64_t waking_time; /* of the timer's waking, if the thread was on its CPU then */
	int64_t first_sleep; /* when it first slept interruptibly in this cycle, or NOT_YET */
	int64_t resting_since; /* while it sleeps with its next timer set; else NOT_YET */
};

struct cycles {
	/*
	 * Set these after cycles_init(). Each loop gets `loop_size` bytes, so the owner can embed
	 * struct loop at the start of a struct of its own.
	 */
	size_t loop_size;
	void (*on_cycle)(void *owner, struct loop *loop, const struct cycle *cycle);
	void (*on_loop_end)(void *owner, struct loop *loop); /* after its last cycle */
	void *owner;

	const struct context *context;
	const struct task_states *tasks;
	struct map loops; /* by pid, to a struct loop * */
	uint64_t across_gap, across_suspend, startless, unstarted, unrecorded, shown, hidden;
};

extern const struct subscription cycle_events[];

void cycles_init(struct cycles *cycles, const struct context *context);
/* Warns of the cycles that were left out. */
void cycles_warn(const struct cycles *cycles);
void cycles_deinit(struct cycles *cycles);

#endif
