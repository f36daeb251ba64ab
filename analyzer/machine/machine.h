/*
 * The one model of the recorded machine that a pass has. Its parts read the events and hand out
 * slices. A part that no table needs, directly or through another part, asks for no events.
 */
#ifndef ANALYZER_MACHINE_MACHINE_H
#define ANALYZER_MACHINE_MACHINE_H

#include "analyzer/machine/activities.h"
#include "analyzer/machine/cgroups.h"
#include "analyzer/machine/samples.h"
#include "analyzer/machine/sleep_reasons.h"
#include "analyzer/machine/task_names.h"
#include "analyzer/machine/throttles.h"

struct machine {
	struct context context;
	/* It gets no stretches. It takes the machine's failures, and knows the live jobs' buckets.
	 */
	struct feed feed;
	struct watchers watchers;
	struct threads threads;
	struct machine_parts kept; /* those that are needed */

	struct task_names names;
	struct processes processes;
	struct cgroups cgroups;
	struct suspend_steps suspends;
	struct power power;
	struct cpu_runs runs;
	struct task_states states;
	struct interrupts interrupts;
	struct timers timers;
	struct sleep_reasons reasons;
	struct cpu_samples samples;
	struct throttles throttles;
	struct activities activities;
	struct exits exits;
};

/* In the order in which they take an event. The last entry has no `events`. */
extern const struct machine_part {
	const struct subscription *events;
	size_t offset; /* of its handlers' state, in the machine */
	bool is_late; /* it takes an event after the tables have */
} machine_parts[];

/* MACHINE is zeroed but for `kept` and the feed's analysis, and must not move. */
void machine_init(struct machine *machine, const struct settings *settings,
		  const struct recording *recording, struct map *late_facts);
/* Hands out the last slices. */
void machine_finish(struct machine *machine);
void machine_deinit(struct machine *machine);

#endif
