/* What a trace.dat holds besides its pages. */
#ifndef TOOLS_RECORD_METADATA_H
#define TOOLS_RECORD_METADATA_H

#include "formats/events/dates.h"
#include "tools/record/plan.h"
#include "tools/record/tasks.h"

/* Starts zeroed. */
struct metadata {
	struct text parts[TRACING_PARTS]; /* except for the task names, which `tasks` has */
	char *clock;
	struct text events; /* a line with the name of each that is enabled */
	struct tasks tasks;
	char *energy_model; /* NULL if the board has none */
	char *cgroups_at_end; /* may be NULL */
	struct dates dates;
	bool skips_markers;
};

/* Before the recording: the formats, the tasks that exist, and the energy model. */
void metadata_begin(struct metadata *metadata, const struct tracing *tracing,
		    const struct plan *plan);
/* Ties the buffers' clock to the date, and returns its time as tracing_now() does. */
int64_t metadata_note_date(struct metadata *metadata, const struct tracing *tracing);
/*
 * Lists the cgroups' threads. Call it as soon as the events are off, as later moves are not
 * recorded.
 */
void metadata_note_end(struct metadata *metadata, const struct plan *plan);
/* After the recording: the tasks that came since, and the symbols. */
void metadata_finish(struct metadata *metadata, const struct tracing *tracing,
		     const struct plan *plan);
void metadata_deinit(struct metadata *metadata);

#endif
