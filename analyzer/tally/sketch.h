/*
 * Percentiles in bounded memory. Up to SKETCH_EXACT lengths are kept as they are. More are counted
 * in bins of at most 1/64 of their value, whose middle is within 0.8% of all that they hold.
 */
#ifndef ANALYZER_TALLY_SKETCH_H
#define ANALYZER_TALLY_SKETCH_H

#include "util/spill.h"

#define SKETCH_EXACT 512

/* NULL is the empty sketch. Release one with free(). */
struct sketch;

/* These return the sketch, which may have moved. */
struct sketch *sketch_add(struct sketch *sketch, uint64_t length);
struct sketch *sketch_merge(struct sketch *sketch, const struct sketch *other);

void sketch_save(const struct sketch *sketch, struct spill *spill);
struct sketch *sketch_load(struct spill_reader *reader);

int64_t sketch_count(const struct sketch *sketch);
/* The least length has the rank 1, and the greatest has the count. */
uint64_t sketch_at_rank(struct sketch *sketch, int64_t rank);

/* The nearest rank: that of the least of COUNT values which MILLIONTHS of all do not exceed. */
int64_t percentile_rank(int64_t count, int64_t millionths);

/* SKETCH is not empty. */
static inline uint64_t sketch_percentile(struct sketch *sketch, int64_t millionths)
{
	return sketch_at_rank(sketch, percentile_rank(sketch_count(sketch), millionths));
}

#endif
