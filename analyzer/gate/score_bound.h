/*
 * A quick upper bound on one series' score in a split of the runs. The permutation test only keeps
 * each split's highest score, so among thousands of series it need not work out nearly any.
 */
#ifndef ANALYZER_GATE_SCORE_BOUND_H
#define ANALYZER_GATE_SCORE_BOUND_H

#include <stdbool.h>
#include <stdint.h>

#include "util/memory.h"

struct run_value {
	int64_t value; /* first, so that they sort like bare values */
	size_t run;
};

/* A split has a bit for each run, which is set if the run is on the second side. */
static inline size_t split_size(size_t runs)
{
	return (runs + 7) / 8;
}

static inline bool split_has(const uint8_t *split, size_t run)
{
	return split[run / 8] >> run % 8 & 1;
}

struct score_bound;

struct score_bound *score_bound_create(size_t runs);
void score_bound_destroy(struct score_bound *bound);
DEFINE_SCOPED(score_bound)

/* Turns to a series. Its COUNT values are in rising order, and Welch's t takes those up to FENCE.
 */
void score_bound_load(struct score_bound *bound, const struct run_value *values, size_t count,
		      int64_t fence);
/* False only if half of Yuen's t plus Welch's t is certain to be below SCORE in SPLIT. */
bool score_may_reach(const struct score_bound *bound, const uint8_t *split, double score);

#endif
