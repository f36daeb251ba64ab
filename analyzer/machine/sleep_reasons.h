/* Gives each thread its `sleep_reason`, by what its waking shows. */
#ifndef ANALYZER_MACHINE_SLEEP_REASONS_H
#define ANALYZER_MACHINE_SLEEP_REASONS_H

#include "analyzer/machine/task_states.h"

struct sleep_reasons {
	const struct task_states *states;
	VECTOR(struct completion {
		int64_t time; /* of the latest on a CPU; 0 if it no longer explains a waking */
		int64_t last_waking; /* of those that it has explained */
		uint32_t dev;
		int32_t pid;
		uint8_t context;
	})
	completions;
};

extern const struct subscription sleep_reason_events[];

/* The reason of a sleep that EVENT would have ended, had it been a waking. */
struct sleep_reason sleep_reason_for(struct sleep_reasons *reasons, const struct event *event);

#endif
