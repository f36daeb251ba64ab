/* Puts into the timeline what each thread was at: its span, the kernel's activity, and its code. */
#ifndef ANALYZER_TIMELINE_LABELS_H
#define ANALYZER_TIMELINE_LABELS_H

#include "analyzer/machine/machine.h"
#include "analyzer/spans/innermost_spans.h"
#include "analyzer/timeline/timeline.h"

/* It has to come first in its job's state, which also needs span_events_add_pairs(). */
struct labels {
	struct innermost_spans spans;
	struct timeline *timeline;
	struct machine *machine;
	/* By CPU, the latest sample of the run at hand, which holds from `since`. */
	VECTOR(struct sampled_cpu) cpus;
	struct map chains; /* from a call chain to the activity that it shows */
};

extern const struct subscription label_events[];

void labels_init(struct labels *labels, const struct context *context, struct timeline *timeline);
void labels_deinit(struct labels *labels);

#endif
