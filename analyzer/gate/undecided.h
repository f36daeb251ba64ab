/* The ways in which a gate could pass by accident. Each reason says what to do about it. */
#ifndef ANALYZER_GATE_UNDECIDED_H
#define ANALYZER_GATE_UNDECIDED_H

#include "analyzer/gate/comparison.h"
#include "analyzer/gate/policy.h"

/* Adds each reason why the rows, however good, cannot pass the gate. */
void comparison_check_undecided(struct comparison *comparison, const struct policy *policy);
/* Adds to REASONS why one run cannot be trusted, and to WARNINGS what is less grave. */
void sample_check_undecided(const struct sample *sample, const struct policy *policy,
			    struct notes *reasons, struct notes *warnings);

#endif
