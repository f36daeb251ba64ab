/* The ways in which a gate could pass by accident. Each reason says what to do about it. */
#ifndef ANALYZER_GATE_UNDECIDED_H
#define ANALYZER_GATE_UNDECIDED_H

#include "analyzer/gate/history.h"

/* Adds each reason why the rows, however good, cannot pass the gate. */
void comparison_check_undecided(struct comparison *comparison);
/* The same for `history --since`. Of the test's POINTS, LATER_POINTS come after that build. */
void history_check_undecided(struct history *history, size_t points, size_t later_points);

/* What one run is checked against, and where the reasons that leave the gate undecided go. */
struct run_check {
	const struct policy *policy;
	const struct comparison *comparison; /* may be NULL */
	struct notes *reasons, *warnings;
};

/* Adds the reasons why one run cannot be trusted, and warns of what is less grave. */
void check_undecided_run(const struct run_check *check, const struct sample *sample);

#endif
