/* Events that no table declares. ftally-record adds each one that the kernel has. */
#ifndef TOOLS_RECORD_OPTIONAL_EVENTS_H
#define TOOLS_RECORD_OPTIONAL_EVENTS_H

#include <stdbool.h>

/* A list of these ends with a NULL name. */
struct optional_event {
	const char *system, *name;
	bool is_rare; /* Many kernels lack it, so there is no note if it is missing. */
	bool wants_stack;
};

/* What `--for code` adds to `--for explain`: which code a thread was in. */
extern const struct optional_event events_for_code[];
/* What keeps the list of each cgroup's threads up to date. */
extern const struct optional_event events_for_cgroups[];

#endif
