#include "analyzer/gate/upgrade.h"

#include "util/text.h"

/* Files of version 1 do not say which metrics their release looked for. This list never changes. */
static const char *const first_metrics[] = {
	"rt.runtime",	  "rt.runtime_peak",	  "wakeups.latency_p99", "wakeups.latency_max",
	"locks.wait",	  "locks.wait_peak",	  "locks.wait_mean",	 "locks.wait_p99",
	"locks.wait_max", "locks.acquires",	  "locks.hold",		 "locks.hold_mean",
	"locks.hold_max", "contention.wait_mean", "freq.mean",		 "freq.residency",
	"io.bytes",	  "io.service_mean",	  "spans.calls",	 "spans.span_mean",
	"spans.span_p99",
};

static void upgrade_from_1(struct metrics *metrics)
{
	for (size_t i = 0; i < COUNT_OF(first_metrics); i++) {
		const struct gate_metric *metric =
			catalogue_lookup(metrics->catalogue, first_metrics[i]);

		/* That release read no probes and few kinds of marker, so a lack of spans says
		 * nothing. */
		if (!text_equal(metric->part->name, "spans") ||
		    metrics_gives(metrics, metric->part))
			metrics_learn(metrics, metric);
	}
}

/* Version 2 keeps no warnings, but it tells the one that matters most. */
static void upgrade_from_2(struct metrics *metrics)
{
	int64_t lost = metrics_find(metrics, metrics->catalogue->lost, "")->value;

	if (lost)
		notes_add(&metrics->warnings, "the recording lost events in %s of its time",
			  quantity_text(lost, DIMENSION_SHARE).at);
}

void metrics_upgrade(struct metrics *metrics, int64_t version)
{
	if (version <= 1)
		upgrade_from_1(metrics);
	if (version <= 2)
		upgrade_from_2(metrics);
}
