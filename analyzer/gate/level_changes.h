/* Reads the cuts of one series as sudden shifts and slow drifts, and measures each. */
#ifndef ANALYZER_GATE_LEVEL_CHANGES_H
#define ANALYZER_GATE_LEVEL_CHANGES_H

#include "analyzer/gate/change_points.h"

/* All places are indexes of builds. */
struct level_change {
	size_t first, last; /* the first that changed, and the first at the new level */
	size_t from,
		to; /* `before` is that of the builds since `from`, and `after` holds to `to` */
	int64_t before, after;
	int64_t chance; /* that of its clearest cut */
};

struct level_changes {
	struct level_change *at;
	size_t count, capacity;
};

static inline bool change_is_drift(const struct level_change *change)
{
	return change->last > change->first;
}

/* Whether going from one level to the other, up or down, is more than the threshold and FLOOR. */
bool levels_differ(int64_t before, int64_t after, int64_t floor);
/* The level that CHANGE gives the series at BUILD. */
int64_t change_level_at(const struct level_change *change, size_t build);

/* The changes of SERIES in order; some may be small. BUILDS is as for its cuts. Free `at`. */
struct level_changes level_changes_fit(const struct point_series *series, const size_t *builds,
				       size_t points);

#endif
