/* Switches a plan's events on in our instance. */
#ifndef TOOLS_RECORD_ENABLE_H
#define TOOLS_RECORD_ENABLE_H

#include "tools/record/plan.h"

/*
 * Enables the events that the kernel has, and says what it lacks. MARKERS are the types of the
 * readers' own events that will be there, with nothing to enable.
 */
struct error *plan_enable(struct plan *plan, struct tracing *tracing,
			  struct type_set markers) MUST_CHECK;

#endif
