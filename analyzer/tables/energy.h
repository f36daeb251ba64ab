/* Turns a CPU's time into energy, by the user's power model or else the recording's own. */
#ifndef ANALYZER_TABLES_ENERGY_H
#define ANALYZER_TABLES_ENERGY_H

#include "analyzer/tally/feed.h"
#include "formats/power/power_model.h"

/* A bit of `used_keys` that is no key. It says that a query asks for energy. */
#define ENERGY_IN_USE KEY_BIT(ALL_KEYS_MAX - 1)

/* The measures of a table that charges energy. */
#define ENERGY_MEASURES(energy, uncharged, keys)                                           \
	[energy] = { "energy_uj", MEASURE_FLOW, "energy, as a power model estimates it",   \
		     .rate_name = "power_mw", .implied_keys = ENERGY_IN_USE | (keys) },    \
	[uncharged] = { "uncharged", MEASURE_STRETCH, "time that the model cannot charge", \
			.implied_keys = ENERGY_IN_USE | (keys) }

extern const struct option_set power_model_options; /* --power-model */

struct energy {
	const struct context *context;
	const struct power_model *model; /* NULL if no energy is asked for, or there is no model */
	struct power_model stored;
	unsigned int measure, uncharged_measure;
	/* CPU time within the window. */
	int64_t charged, of_unknown_frequency, of_unknown_activity, of_missing_cpu, off_the_model;
};

/* A piece of one CPU's time, with the keys under which the table shows it. */
struct charge {
	const key_value *keys;
	unsigned int cpu;
	int64_t start, end, whole_length;
	key_value khz; /* or KEY_UNKNOWN */
};

/* Energy needs a model. */
struct error *energy_why_unanswerable(struct question *question) MUST_CHECK;

void energy_init(struct energy *energy, const struct context *context, unsigned int measure,
		 unsigned int uncharged_measure);
/* These three need a model. */
void energy_charge_active(struct energy *energy, const struct charge *charge);
void energy_charge_idle(struct energy *energy, const struct charge *charge, key_value idle_state);
/* Nothing tells whether the CPU was active. */
void energy_charge_unknown(struct energy *energy, const struct charge *charge);
/* Says that the figures are a model's, and what it could not charge. */
void energy_finish(const struct energy *energy);
void energy_deinit(struct energy *energy);

#endif
