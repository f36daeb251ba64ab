/* Where a profiler found each CPU: the samples of cpu-clock, cycles and their like. */
#ifndef ANALYZER_MACHINE_SAMPLES_H
#define ANALYZER_MACHINE_SAMPLES_H

#include "analyzer/machine/slices.h"
#include "analyzer/machine/stacks.h"

struct cpu_samples {
	const struct watchers *watchers;
	struct stack_tracker stacks;
};

extern const struct subscription sample_events[];

/* A sample's CPU may be CPU_UNKNOWN, and its pid PID_UNKNOWN. No recorder of ours takes samples. */
#define SAMPLES(handler) \
	SLICES(sample_events, SLICE_SAMPLE, handler), .is_not_recorded_by_default = true

#endif
