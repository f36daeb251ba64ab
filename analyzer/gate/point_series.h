/* A value for each run of a history, and the cuts at which its level changes. */
#ifndef ANALYZER_GATE_POINT_SERIES_H
#define ANALYZER_GATE_POINT_SERIES_H

#include "analyzer/gate/statistics.h"

/* A level has "stayed" once it holds for this many points. */
#define STAY_POINTS 3

struct cut {
	size_t point; /* the first one after it */
	int64_t chance; /* that noise alone gives as clear a cut, as a share */
};

struct cuts {
	struct cut *at;
	size_t count, capacity;
};

struct point_series {
	const int64_t *values; /* one for each point, or NO_VALUE */
	int64_t floor; /* as for rise_matters(); NO_VALUE if a change of any size is of interest */
	struct cuts *cuts; /* gets the result, in order */
};

#endif
