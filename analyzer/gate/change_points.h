/*
 * Finds where series of values change, with one bound on false alarms for all of them.
 *
 * The score of a cut is the energy statistic of E-divisive (Matteson and James, 2014), or the rank
 * correlation with time if that is higher. It is taken in the whole series and in ever shorter
 * overlapping windows of it, as in seeded binary segmentation (Kovacs and others, 2023). A change
 * that was later undone also has a score of its own, for both of its cuts. The points are then
 * shuffled, for all series alike, to see how high a score chance alone gives.
 */
#ifndef ANALYZER_GATE_CHANGE_POINTS_H
#define ANALYZER_GATE_CHANGE_POINTS_H

#include "analyzer/gate/point_series.h"

/* With fewer points, no order of them is unlikely enough. */
#define POINTS_MIN 8
/* From here on the test has power to spare, and halves its chance of a false alarm. */
#define AMPLE_POINTS 14

/* BUILDS has the build of each point, in rising order. No cut falls inside a build. */
void change_points_find(const struct point_series *series, size_t count, const size_t *builds,
			size_t points, unsigned int threads);

#endif
