/* Chooses the subjects to explain, and puts the most telling first. */
#ifndef ANALYZER_DIFF_SUBJECTS_H
#define ANALYZER_DIFF_SUBJECTS_H

#include "analyzer/diff/changes.h"

/* Free `at`. */
struct chosen_subjects {
	struct subject_change **at;
	size_t count, capacity;
};

/* The name of the split that would explain a change of METRIC, or NULL. */
const char *split_of_metric(const struct gate_metric *metric);

/*
 * The subjects that failed the gate or clearly got worse, less those that POLICY ignores. A nested
 * span is replaced by the span around it.
 */
struct error *subjects_that_got_worse(struct diff *diff, const struct policy *policy,
				      struct chosen_subjects *ret) MUST_CHECK;
/* All of one KIND. */
struct error *subjects_of_kind(struct diff *diff, const char *kind,
			       struct chosen_subjects *ret) MUST_CHECK;

#endif
