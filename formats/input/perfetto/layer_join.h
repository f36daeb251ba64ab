/*
 * Compact records leave out what the CPU's earlier records tell: who logs a waking, and the name
 * and the priority that a task has when it leaves. A lane keeps track of that, but a layer sees
 * only its own records. So this does it again after the merge, for traces that have layers.
 */
#ifndef FORMATS_INPUT_PERFETTO_LAYER_JOIN_H
#define FORMATS_INPUT_PERFETTO_LAYER_JOIN_H

#include "formats/events/recording.h"
#include "formats/events/request.h"

struct layer_join {
	const struct request *original;
	struct request request; /* to read with: it hands the completed events to the original */
	unsigned int switch_type, rename_type, setprio_type;
	VECTOR(struct joined_cpu) cpus;
};

void layer_join_init(struct layer_join *join, const struct recording *recording,
		     const struct request *request);
void layer_join_scope_end(struct layer_join *join);

#endif
