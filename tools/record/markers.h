/* The markers that the recorder itself writes into its instance. */
#ifndef TOOLS_RECORD_MARKERS_H
#define TOOLS_RECORD_MARKERS_H

#include "tools/record/tracing.h"

/* Whether cpufreq states the frequency of any CPU. */
bool frequencies_are_known(const struct tracing *tracing);
/* FD is the instance's trace_marker. A marker that cannot be written leaves a frequency unknown. */
void mark_frequencies(const struct tracing *tracing, int fd);
struct error *mark(int fd, const char *text) MUST_CHECK;

#endif
