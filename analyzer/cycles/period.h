/*
 * The most common distance between a thread's releases, in constant memory. It counts with the
 * Space-Saving method of Metwally, Agrawal and El Abbadi, which is exact for up to PERIOD_COUNTERS
 * different distances, and never misses one that makes up more than that share of all.
 */
#ifndef ANALYZER_CYCLES_PERIOD_H
#define ANALYZER_CYCLES_PERIOD_H

#include <stdint.h>

#define PERIOD_COUNTERS 16

/* Starts zeroed. */
struct period_counts {
	struct period_counter {
		int64_t distance;
		uint64_t count, inherited; /* the part of the count that was of other distances */
	} counters[PERIOD_COUNTERS];
	uint64_t total;
};

void period_count(struct period_counts *counts, int64_t distance);
/* 0 if no distance is more common than all others and makes up a quarter of them. */
int64_t period_of(const struct period_counts *counts);

#endif
