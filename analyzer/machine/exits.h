/* Which threads have ended. The kernel gives a dead thread's id to a later one. */
#ifndef ANALYZER_MACHINE_EXITS_H
#define ANALYZER_MACHINE_EXITS_H

#include "analyzer/machine/threads.h"

struct exits {
	struct threads *threads;
	const struct watchers *watchers;
	bool has_last_switches;
};

extern const struct subscription exit_events[];

/* An exit comes after the event that shows it, so a table sees a thread's last switch first. */
#define EXITS(handler) SLICES(exit_events, SLICE_EXIT, handler), .is_optional = true

#endif
