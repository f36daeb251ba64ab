/* The options that shape a run's metrics. A run keeps them, so that the gate can tell if runs
 * compare. */
#ifndef ANALYZER_GATE_RUN_OPTIONS_H
#define ANALYZER_GATE_RUN_OPTIONS_H

#include "analyzer/gate/metrics.h"

struct run_flags {
	struct run_flag {
		const struct flag *flag;
		const struct option_set *set; /* NULL for --from and --to */
	} * at;
	size_t count, capacity;
};

/* In the order of the metrics file. Free `at`. */
struct run_flags run_flags_list(void);
/* Sets the interval and the options of METRICS. */
void metrics_note_settings(struct metrics *metrics, const struct settings *settings);

#endif
