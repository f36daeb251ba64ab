/* One run boiled down to a few numbers, and the catalogue of those numbers. */
#ifndef ANALYZER_GATE_METRICS_H
#define ANALYZER_GATE_METRICS_H

#include "analyzer/gate/quantity.h"
#include "util/names.h"
#include "util/output.h"

/* What a run may or may not be able to give: a table, or the part that needs further events. */
enum part {
	PART_META,
	PART_RT,
	PART_WAKEUPS,
	PART_LOCKS,
	PART_HOLDS,
	PART_CONTENTION,
	PART_FREQ,
	PART_IO,
	PART_SERVICE,
	PART_SPANS,
	PARTS
};

/* "rt", "locks.hold" */
extern const char *const part_names[PARTS];

struct metric {
	const char *name; /* "rt.runtime" */
	enum part part;
	enum dimension dimension;
	int64_t floor; /* a change of no more than this is too small to matter */
	enum metric_trait {
		METRIC_GATED = 1, /* without rules, a rise fails the gate */
		METRIC_SUM =
			2, /* it is 0 for a subject that is absent; others have no value then */
		METRIC_PEAK = 4, /* the time in the worst bucket */
		METRIC_VITAL = 8, /* above its floor, it shows that the subject matters */
	} traits;
	const char *help;
};

enum metric_id {
	META_WINDOW,
	META_LOST,
	RT_RUNTIME,
	RT_RUNTIME_PEAK,
	WAKEUPS_LATENCY_P99,
	WAKEUPS_LATENCY_MAX,
	LOCKS_WAIT,
	LOCKS_WAIT_PEAK,
	LOCKS_WAIT_MEAN,
	LOCKS_WAIT_P99,
	LOCKS_WAIT_MAX,
	LOCKS_ACQUIRES,
	LOCKS_HOLD,
	LOCKS_HOLD_MEAN,
	LOCKS_HOLD_MAX,
	CONTENTION_WAIT_MEAN,
	FREQ_MEAN,
	FREQ_RESIDENCY,
	IO_BYTES,
	IO_SERVICE_MEAN,
	SPANS_CALLS,
	SPANS_SPAN_MEAN,
	SPANS_SPAN_P99,
	METRIC_IDS
};

/* By id, which is also the order of the files; ends with a NULL name. */
extern const struct metric metric_catalog[];

/* A mistyped name gets the list of valid ones. */
struct error *metric_find(const char *name, const struct metric **ret) MUST_CHECK;

struct reading {
	const struct metric *metric;
	const char *subject; /* raw; "" if the metric has none */
	int64_t value;
};

/* The options that shape a run's metrics, apart from the interval. */
enum choice {
	CHOICE_FROM,
	CHOICE_TO,
	CHOICE_INITIAL_FREQ,
	CHOICE_BRIDGE_GAPS,
	CHOICE_PAIR,
	CHOICES
};

/* The flags' names, without their dashes. */
extern const char *const choice_names[CHOICES];

struct metrics {
	int64_t interval;
	int64_t run_id; /* tells runs with equal readings from copies of one */
	bool damaged;
	bool lost_untimed; /* events were lost, and nothing says when */
	const char *choices[CHOICES]; /* NULL where the option was not given */
	bool gives[PARTS];
	int64_t known[PARTS]; /* the share of the window that the part could see */
	VECTOR(struct reading) readings; /* in the order of reading_compare() */
	struct names *names; /* owns the text */
};

struct metrics *metrics_create(void);
void metrics_destroy(struct metrics *metrics);
DEFINE_SCOPED(metrics)
/* A copy of TEXT that lives as long as METRICS. */
const char *metrics_keep(struct metrics *metrics, const char *text);
void metrics_add(struct metrics *metrics, const struct metric *metric, const char *subject,
		 int64_t value);
/* For qsort: by the catalogue's order, then by the subject's bytes. */
int reading_compare(const void *a, const void *b);
/* NULL if the run has no such reading. */
const struct reading *metrics_find(const struct metrics *metrics, const struct metric *metric,
				   const char *subject);
/* Whether they are one run, be it as a trace or as a file. */
bool metrics_same_run(const struct metrics *a, const struct metrics *b);
/* Whether the run gives any table at all. */
bool metrics_has_tables(const struct metrics *metrics);

/* How much of a file metrics_recognize() is shown. */
#define METRICS_HEAD_SIZE (64 << 10)
#define METRICS_VERSION 1
#define METRICS_FILE_MAX_MIB 64

/* The metrics file. */
void metrics_write(const struct metrics *metrics, struct output *output);
/* Whether a file that starts with these bytes is one. */
bool metrics_recognize(const char *head, size_t size);
/* Reads one, also as a spreadsheet saves it. The caller names the file. */
struct error *metrics_parse(const char *bytes, size_t size, struct notes *warnings,
			    struct metrics **ret) MUST_CHECK;

/* Small enough for any spreadsheet to keep, and blind to the order of the rows. */
struct checksums {
	int64_t subjects, values;
};

struct checksums metrics_checksums(const struct metrics *metrics);
/* A number below 10^9 that follows from SEED and NUMBER. */
int64_t checksum_add(int64_t seed, int64_t number);

#endif
