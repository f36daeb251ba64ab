/* The job of a pass that fills the timeline. */
#ifndef ANALYZER_TIMELINE_RECORDER_H
#define ANALYZER_TIMELINE_RECORDER_H

#include "analyzer/timeline/timeline.h"

extern const struct analysis timeline_recorder;

/* Before it starts, gives the job whose state is STATE the timeline to fill. */
void timeline_recorder_attach(void *state, struct timeline *timeline);

#endif
