/* The power that each CPU draws at each frequency, and perhaps in its idle states. */
#ifndef FORMATS_POWER_POWER_MODEL_H
#define FORMATS_POWER_POWER_MODEL_H

#include "util/error.h"
#include "util/text.h"

/* An entry is one power of one CPU. */
#define POWER_ENTRIES_MAX 1000000
#define MICROWATTS_MAX INT64_C(1000000000)
/* In place of an idle state's index: the CPU is running. */
#define NOT_IDLE (-1)
#define ANY_FREQUENCY 0

struct power_entry {
	uint32_t cpu;
	int32_t idle_state; /* or NOT_IDLE */
	uint32_t khz; /* only an idle state may have ANY_FREQUENCY */
	uint32_t microwatts;
};

/* Starts zeroed; free `at`. A finished model is in the order of its entries' first three members.
 */
struct power_model {
	struct power_entry *at;
	size_t count, capacity;
};

/* Adds ENTRY for each of CPUS, which is a list such as "0-3,6" or "0 1 2 3". */
struct error *power_model_add(struct power_model *model, const char *cpus,
			      struct power_entry entry) MUST_CHECK;
/* Sorts the entries, and refuses two that disagree. */
struct error *power_model_finish(struct power_model *model) MUST_CHECK;

/*
 * Like the kernel, this takes the lowest frequency at or above KHZ, or else the highest. NULL if
 * the model lacks the CPU.
 */
const struct power_entry *power_model_running(const struct power_model *model, unsigned int cpu,
					      uint32_t khz);
/* The entry for KHZ, or else the one for any frequency. NULL if there is neither. */
const struct power_entry *power_model_idle(const struct power_model *model, unsigned int cpu,
					   int32_t idle_state, uint32_t khz);

#endif
