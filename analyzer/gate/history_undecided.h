/* The ways in which `history --since` could pass by accident. Each reason says what to do. */
#ifndef ANALYZER_GATE_HISTORY_UNDECIDED_H
#define ANALYZER_GATE_HISTORY_UNDECIDED_H

#include "analyzer/gate/history.h"
#include "analyzer/gate/policy.h"

/* The test had POINTS to go by, of which LATER_POINTS come after the build `since`. */
void history_check_undecided(struct history *history, const struct policy *policy, size_t points,
			     size_t later_points);

#endif
