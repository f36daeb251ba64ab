/* What a sleeping thread was waiting for, as its waking shows. */
#ifndef ANALYZER_EXPLAIN_SLEEP_REASONS_H
#define ANALYZER_EXPLAIN_SLEEP_REASONS_H

#include "analyzer/explain/stall.h"

struct sleep_reason {
	enum {
		SLEPT_FOR_UNKNOWN,
		SLEPT_FOR_TASK,
		SLEPT_FOR_TIMER,
		SLEPT_FOR_DEVICE,
		NOT_YET_BORN,
	} kind;
	enum blind_spot blind_spot; /* for the whole of an unknown sleep, and else from `due` on */
	/* The waker or the parent; or the thread that delivered the wakeup, and 0 if none did. */
	int32_t pid;
	uint16_t cpu; /* that logged the waking */
	int64_t due; /* when the timer was due or the interrupt came */
	const char *device;
	struct sched_task sender; /* see `struct piece` */
};

struct sleep_reasons {
	const struct task_states *states;
	struct map activations; /* by pid, what last set an interrupt thread to work */
	VECTOR(struct completion {
		int64_t time; /* of the latest on a CPU; 0 if it no longer explains a waking */
		int64_t last_waking; /* of those that it has explained */
		uint32_t dev;
		int32_t pid;
		uint8_t context;
	})
	completions;
};

void sleep_reasons_init(struct sleep_reasons *reasons, const struct task_states *states);
void sleep_reasons_deinit(struct sleep_reasons *reasons);

extern const struct subscription sleep_reason_events[];

/* Call this from a task_watcher's on_waking(). */
struct sleep_reason sleep_reason_of(struct sleep_reasons *reasons, const struct task *task,
				    const struct expiry *expiry, const struct event *event);

#endif
