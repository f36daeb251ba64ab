/* What else differs between two sides: tasks, rates, CPU frequencies and the kernel. */
#ifndef ANALYZER_DIFF_DIFFERENCES_H
#define ANALYZER_DIFF_DIFFERENCES_H

#include "analyzer/diff/subjects.h"
#include "analyzer/gate/why.h"

/* It does not repeat what is said of the first TOLD of the SUBJECTS. */
void tell_differences(const struct samples runs[SIDES], const struct diff *diff,
		      const struct chosen_subjects *subjects, size_t told, struct why *why);

#endif
