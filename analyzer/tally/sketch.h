/*
 * Percentiles in bounded memory. Up to SKETCH_EXACT lengths are kept as they are. More are counted
 * in bins of at most 1/64 of their value, whose middle is within 0.8% of all that they hold.
 */
#ifndef ANALYZER_TALLY_SKETCH_H
#define ANALYZER_TALLY_SKETCH_H

#include <stdint.h>

#define SKETCH_EXACT 512

/* NULL is the empty sketch. Release one with free(). */
struct sketch;

/* These return the sketch, which may have moved. LENGTH is not negative. */
struct sketch *sketch_add(struct sketch *sketch, int64_t length);
struct sketch *sketch_merge(struct sketch *sketch, const struct sketch *other);

/* By nearest rank: the least length that MILLIONTHS of all do not exceed. SKETCH is not empty. */
int64_t sketch_percentile(struct sketch *sketch, int64_t millionths);

#endif
