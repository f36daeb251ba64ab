/* Each CPU's frequency, idle state and presence, as far as the recording tells them. */
#ifndef ANALYZER_MACHINE_POWER_H
#define ANALYZER_MACHINE_POWER_H

#include "analyzer/declare/analysis.h"

extern const struct tracepoint cpu_frequency, cpu_idle;

enum activity {
	ACTIVITY_UNKNOWN,
	ACTIVITY_ACTIVE,
	ACTIVITY_IDLE,
	ACTIVITY_OFFLINE,
	ACTIVITY_SUSPENDED,
};

struct power_state {
	key_value khz, idle_state; /* or KEY_UNKNOWN */
	enum activity activity;
};

#define POWER_UNKNOWN ((struct power_state){ KEY_UNKNOWN, KEY_UNKNOWN, ACTIVITY_UNKNOWN })

struct cpu_power;

/* Set the first three, and zero the rest. */
struct power {
	const struct context *context;
	/* Gets a CPU's changes in time order. Those of a CPU that is going offline may come late.
	 */
	void (*on_change)(void *owner, unsigned int cpu, int64_t time,
			  const struct power_state *state);
	void *owner;

	VECTOR(struct cpu_power) cpus;
	bool has_initial_frequencies, markers_disagree;
	int64_t blind_until; /* the end of the gaps so far */
	int64_t blind_time; /* for which gaps hid a frequency that would otherwise be known */
	uint64_t ignored;
};

/* The events of a struct power: for the frequency alone, or with the idle states too. */
extern const struct subscription frequency_events[], frequency_and_idle_events[];

/* Takes up --initial-freq once TIME is in the window. Call it before you act on another event. */
void power_advance(struct power *power, int64_t time);
/* Whether the recording or the user tells any frequency. */
bool frequency_is_known(const struct settings *settings, const struct recording *recording);
/* Makes the last changes, and warns. */
void power_finish(struct power *power);
void power_deinit(struct power *power);
/* Whether an event, a marker or --initial-freq has named CPU. */
bool power_names_cpu(const struct power *power, unsigned int cpu);

#endif
