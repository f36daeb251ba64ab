/* Checksums that show whether a spreadsheet changed a metrics file on its way through. */
#ifndef ANALYZER_GATE_CHECKSUM_H
#define ANALYZER_GATE_CHECKSUM_H

#include "analyzer/gate/metrics.h"

/* Small enough for any spreadsheet to keep, and blind to the order of the rows. */
struct checksums {
	int64_t subjects, values;
};

struct checksums metrics_checksums(const struct metrics *metrics);
/* A number below 10^9 that follows from SEED and NUMBER. */
int64_t checksum_add(int64_t seed, int64_t number);

#endif
