/* Each CPU's frequency, idle state and presence, as far as the recording tells them. */
#ifndef ANALYZER_MACHINE_POWER_H
#define ANALYZER_MACHINE_POWER_H

#include "analyzer/machine/slices.h"

extern const struct tracepoint cpu_frequency, cpu_idle;

#define POWER_UNKNOWN ((struct power_state){ KEY_UNKNOWN, KEY_UNKNOWN, ACTIVITY_UNKNOWN })

struct cpu_power;

struct power {
	const struct context *context;
	const struct watchers *watchers;

	VECTOR(struct cpu_power) cpus;
	bool has_initial_frequencies, markers_disagree;
	int64_t blind_until; /* the end of the gaps so far */
	int64_t blind_time; /* for which gaps hid a frequency that would otherwise be known */
	uint64_t ignored;
};

/* Two parts of the machine. The second adds the idle states to the first. */
extern const struct subscription frequency_events[], idle_events[];

/* A CPU's changes come in time order. Those of a CPU that is going offline may come late. */
#define POWER_CHANGES(part, handler) SLICES(part, SLICE_POWER, handler)

/* Takes up --initial-freq once TIME is in the window. Call it before you act on another event. */
void power_advance(struct power *power, int64_t time);
/* Whether the recording or the user tells any frequency. */
bool frequency_is_known(const struct settings *settings, const struct recording *recording);
/* Makes the last changes. */
void power_finish(struct power *power);
void power_warn(const struct power *power, struct notes *warnings);
void power_deinit(struct power *power);
/* Whether an event, a marker or --initial-freq has named CPU. */
bool power_names_cpu(const struct power *power, unsigned int cpu);

#endif
