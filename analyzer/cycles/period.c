#include "analyzer/cycles/period.h"

void period_count(struct period_counts *counts, int64_t distance)
{
	struct period_counter *rarest = counts->counters;

	counts->total++;
	for (struct period_counter *counter = counts->counters;
	     counter < counts->counters + PERIOD_COUNTERS; counter++) {
		if (counter->count && counter->distance == distance) {
			counter->count++;
			return;
		}
		if (counter->count < rarest->count)
			rarest = counter;
	}
	*rarest = (struct period_counter){ distance, rarest->count + 1, rarest->count };
}

int64_t period_of(const struct period_counts *counts)
{
	uint64_t most = 0;
	int64_t period = 0;

	for (const struct period_counter *counter = counts->counters;
	     counter < counts->counters + PERIOD_COUNTERS; counter++) {
		uint64_t count = counter->count - counter->inherited;

		if (count >= most)
			period = count > most ? counter->distance : 0;
		most = count > most ? count : most;
	}
	return 4 * most >= counts->total && period > 0 ? period : 0;
}
