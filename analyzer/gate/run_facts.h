/* What every format says about the runs themselves: their window, and their machines. */
#ifndef ANALYZER_GATE_RUN_FACTS_H
#define ANALYZER_GATE_RUN_FACTS_H

#include "analyzer/gate/samples.h"

/* The runs of a comparison or a history. */
struct run_groups {
	const struct samples *at; /* The last one has a run. */
	size_t count;
	const char *const *names; /* "base" and "new", or those of the builds */
};

/* "the whole recording, 3.344 s to 3.412 s long"; raw, for the caller to free. */
char *runs_describe_window(const struct run_groups *groups);
/* Says where the kernel, the architecture or the number of CPUs changes from run to run. */
void runs_warn_of_machines(const struct run_groups *groups, struct notes *warnings);

#endif
