#include "analyzer/gate/metrics.h"

#include "util/text.h"

#define CHECKSUM_MODULUS 1000000000
#define MS_PER_S NS_PER_MS
#define PER_S INT64_C(1000000)

const char *const part_names[PARTS] = {
	[PART_META] = "meta",	       [PART_RT] = "rt",
	[PART_WAKEUPS] = "wakeups",    [PART_LOCKS] = "locks",
	[PART_HOLDS] = "locks.hold",   [PART_CONTENTION] = "contention",
	[PART_FREQ] = "freq",	       [PART_IO] = "io",
	[PART_SERVICE] = "io.service", [PART_SPANS] = "spans",
};

const char *const choice_names[CHOICES] = {
	[CHOICE_FROM] = "from",
	[CHOICE_TO] = "to",
	[CHOICE_INITIAL_FREQ] = "initial-freq",
	[CHOICE_BRIDGE_GAPS] = "bridge-gaps",
	[CHOICE_PAIR] = "pair",
};

const struct metric metric_catalog[METRIC_IDS + 1] = {
	[META_WINDOW] = { "meta.window", PART_META, DIMENSION_TIME, 0, 0, "the length of the run" },
	[META_LOST] = { "meta.lost", PART_META, DIMENSION_SHARE, 0, 0,
			"the share of it in which events were lost" },
	[RT_RUNTIME] = { "rt.runtime", PART_RT, DIMENSION_LOAD, MS_PER_S,
			 METRIC_GATED | METRIC_SUM | METRIC_VITAL,
			 "a task's CPU time at a real-time priority" },
	[RT_RUNTIME_PEAK] = { "rt.runtime_peak", PART_RT, DIMENSION_TIME, NS_PER_MS,
			      METRIC_SUM | METRIC_PEAK, "that time in its worst bucket" },
	[WAKEUPS_LATENCY_P99] = { "wakeups.latency_p99", PART_WAKEUPS, DIMENSION_TIME,
				  10 * NS_PER_US, METRIC_GATED,
				  "a real-time task's wait for a CPU: 99th percentile" },
	[WAKEUPS_LATENCY_MAX] = { "wakeups.latency_max", PART_WAKEUPS, DIMENSION_TIME,
				  10 * NS_PER_US, 0, "its longest wait" },
	[LOCKS_WAIT] = { "locks.wait", PART_LOCKS, DIMENSION_LOAD, MS_PER_S, METRIC_SUM,
			 "the time spent waiting for a btrfs tree's locks" },
	[LOCKS_WAIT_PEAK] = { "locks.wait_peak", PART_LOCKS, DIMENSION_TIME, NS_PER_MS,
			      METRIC_SUM | METRIC_PEAK, "that time in its worst bucket" },
	[LOCKS_WAIT_MEAN] = { "locks.wait_mean", PART_LOCKS, DIMENSION_TIME, NS_PER_US,
			      METRIC_GATED, "the mean wait" },
	[LOCKS_WAIT_P99] = { "locks.wait_p99", PART_LOCKS, DIMENSION_TIME, 10 * NS_PER_US,
			     METRIC_GATED, "the 99th percentile of the waits" },
	[LOCKS_WAIT_MAX] = { "locks.wait_max", PART_LOCKS, DIMENSION_TIME, 10 * NS_PER_US, 0,
			     "the longest wait" },
	[LOCKS_ACQUIRES] = { "locks.acquires", PART_LOCKS, DIMENSION_RATE, 10 * PER_S,
			     METRIC_SUM | METRIC_VITAL, "how often its locks are taken" },
	[LOCKS_HOLD] = { "locks.hold", PART_HOLDS, DIMENSION_LOAD, MS_PER_S, METRIC_SUM,
			 "the time for which they are held" },
	[LOCKS_HOLD_MEAN] = { "locks.hold_mean", PART_HOLDS, DIMENSION_TIME, NS_PER_US,
			      METRIC_GATED, "the mean hold" },
	[LOCKS_HOLD_MAX] = { "locks.hold_max", PART_HOLDS, DIMENSION_TIME, 10 * NS_PER_US, 0,
			     "the longest hold" },
	[CONTENTION_WAIT_MEAN] = { "contention.wait_mean", PART_CONTENTION, DIMENSION_TIME,
				   NS_PER_US, METRIC_GATED | METRIC_VITAL,
				   "the mean wait for a type of kernel lock" },
	[FREQ_MEAN] = { "freq.mean", PART_FREQ, DIMENSION_FREQUENCY, 10000, 0,
			"a CPU's mean frequency, while that is known" },
	[FREQ_RESIDENCY] = { "freq.residency", PART_FREQ, DIMENSION_SHARE, 5 * ONE_PERCENT,
			     METRIC_SUM, "the share of that time at one frequency" },
	[IO_BYTES] = { "io.bytes", PART_IO, DIMENSION_THROUGHPUT, 10000, METRIC_SUM | METRIC_VITAL,
		       "the data in a device's requests of one kind" },
	[IO_SERVICE_MEAN] = { "io.service_mean", PART_SERVICE, DIMENSION_TIME, 10 * NS_PER_US,
			      METRIC_GATED | METRIC_VITAL,
			      "their mean time from issue to completion" },
	[SPANS_CALLS] = { "spans.calls", PART_SPANS, DIMENSION_RATE, PER_S, METRIC_SUM,
			  "how often a span ends" },
	[SPANS_SPAN_MEAN] = { "spans.span_mean", PART_SPANS, DIMENSION_TIME, NS_PER_US,
			      METRIC_GATED | METRIC_VITAL, "its mean length" },
	[SPANS_SPAN_P99] = { "spans.span_p99", PART_SPANS, DIMENSION_TIME, 10 * NS_PER_US, 0,
			     "the 99th percentile of its lengths" },
};

struct error *metric_find(const char *name, const struct metric **ret)
{
	SCOPED(free) struct text list = { 0 };

	for (*ret = metric_catalog; (*ret)->name; ++*ret) {
		if (text_equal((*ret)->name, name))
			return NULL;
	}
	for (const struct metric *metric = metric_catalog; metric->name; metric++)
		text_list(&list, "%s", metric->name);
	return error_new("'%s' is not a metric; they are %s", name, list.at);
}

struct metrics *metrics_create(void)
{
	struct metrics *metrics = NEW(struct metrics);

	metrics->names = names_create();
	metrics->gives[PART_META] = true;
	return metrics;
}

void metrics_destroy(struct metrics *metrics)
{
	names_destroy(metrics->names);
	free(metrics->readings.at);
	free(metrics);
}

const char *metrics_keep(struct metrics *metrics, const char *text)
{
	const char *kept = names_intern(metrics->names, text, strlen(text));

	return kept ? kept : "";
}

void metrics_add(struct metrics *metrics, const struct metric *metric, const char *subject,
		 int64_t value)
{
	*VECTOR_PUSH(&metrics->readings) = (struct reading){ metric, metrics_keep(metrics, subject),
							     MIN(value, QUANTITY_MAX) };
}

int reading_compare(const void *a, const void *b)
{
	const struct reading *first = a, *second = b;

	if (first->metric != second->metric)
		return ORDER(first->metric, second->metric);
	return strcmp(first->subject, second->subject);
}

const struct reading *metrics_find(const struct metrics *metrics, const struct metric *metric,
				   const char *subject)
{
	struct reading wanted = { metric, subject };

	if (!metrics->readings.count)
		return NULL;
	return bsearch(&wanted, metrics->readings.at, metrics->readings.count, sizeof(wanted),
		       reading_compare);
}

bool metrics_same_run(const struct metrics *a, const struct metrics *b)
{
	if (a->run_id != b->run_id || a->readings.count != b->readings.count)
		return false;
	for (size_t i = 0; i < a->readings.count; i++) {
		const struct reading *first = &a->readings.at[i], *second = &b->readings.at[i];

		if (reading_compare(first, second) ||
		    (first->value != second->value && first->metric->part != PART_META))
			return false;
	}
	return true;
}

bool metrics_has_tables(const struct metrics *metrics)
{
	for (enum part part = PART_META + 1; part < PARTS; part++) {
		if (metrics->gives[part])
			return true;
	}
	return false;
}

int64_t checksum_add(int64_t seed, int64_t number)
{
	uint64_t mixed =
		((uint64_t)seed * 0x100000001b3 + (uint64_t)number + 1) * 0x9e3779b97f4a7c15;

	return (int64_t)((mixed ^ mixed >> 32) % CHECKSUM_MODULUS);
}

static int64_t checksum_text(int64_t sum, const char *text)
{
	for (; *text; text++)
		sum = checksum_add(sum, (unsigned char)*text);
	return checksum_add(sum, 0);
}

/* The meta rows are left out: a spreadsheet rounds a window of 100 s or more, which does no harm.
 */
struct checksums metrics_checksums(const struct metrics *metrics)
{
	struct checksums sums = { 0 };

	VECTOR_EACH(reading, &metrics->readings) {
		if (reading->metric->part == PART_META)
			continue;

		int64_t name =
			checksum_text(checksum_text(0, reading->metric->name), reading->subject);

		sums.subjects = (sums.subjects + name) % CHECKSUM_MODULUS;
		sums.values = (sums.values + checksum_add(name, reading->value)) % CHECKSUM_MODULUS;
	}
	return sums;
}
