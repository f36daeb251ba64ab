/*
 * The numbers that the gate takes from a table. Most need no code: a metric names one value of the
 * table's --total, and each row gives a reading whose subject is the row's keys, joined by "/".
 */
#ifndef ANALYZER_DECLARE_METRIC_H
#define ANALYZER_DECLARE_METRIC_H

#include "analyzer/declare/settings.h"
#include "formats/output/table.h"
#include "util/number.h"

/*
 * A reading is a whole number of its dimension's step. The dimension also says how the table's
 * value becomes one. "Per second" is per second of the time in which no events were lost.
 */
enum dimension {
	DIMENSION_TIME, /* in ns, from a mean, percentile or maximum of times */
	DIMENSION_LOAD, /* in ns per second, from a sum of times */
	DIMENSION_SHARE, /* in millionths, from a sum of times */
	DIMENSION_RATE, /* in millionths per second, from a count */
	DIMENSION_THROUGHPUT, /* in bytes per second, from a sum of bytes */
	DIMENSION_FREQUENCY, /* in kHz */
	DIMENSION_POWER, /* in microwatts, from a sum of microjoules */
	/* Only these two may be negative. */
	DIMENSION_NUMBER, /* in thousandths, from a number in a unit that we do not know */
	DIMENSION_NUMBER_RATE, /* in thousandths per second, from a sum of such numbers */
};

/* Steps, for floors. */
#define ONE_MS_PER_S NS_PER_MS
#define ONE_PERCENT INT64_C(10000)
#define WHOLE_SHARE (100 * ONE_PERCENT)
#define ONE_PER_S INT64_C(1000000)
#define ONE_MILLIWATT INT64_C(1000)
#define ONE_UNIT INT64_C(1000)

/* No reading is further from 0, so a double holds each one, and the sum of two, exactly. */
#define QUANTITY_MAX (INT64_C(1) << 52)

enum metric_trait {
	METRIC_GATED = 1, /* a rise fails the gate by default; other metrics are only shown */
	METRIC_SUM = 2, /* it is 0 for a subject that a run lacks; others have no value then */
	METRIC_PEAK = 4, /* it is the sum of times in the worst bucket, and not in the total */
	/* A subject above its floor in every base run has to be in the new runs too. */
	METRIC_VITAL = 8,
	/* Its subjects are the names of tasks. This goes without saying for the key "comm". */
	METRIC_OF_TASKS = 16,
};

struct metric_rows;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order suits their declarations */
struct metric {
	const char *name; /* "rt.runtime"; NULL ends a list */
	const char *value; /* as for --values; only a metric with `read` may name several */
	enum dimension dimension;
	int64_t floor; /* a change of no more than this many steps is too small to matter */
	unsigned int traits;
	const char *help;

	/* The rest may be left out. */
	const char *by; /* as for --by, in place of the set's; with "none", the subject is "all" */
	const char *where[2]; /* each as for one --where */
	/* For the list of what else differs between runs: "the CPU time of {}", of the subject. */
	const char *phrase;
	const char *split; /* the one that explains a rise, if not its table's; see
			      explain/breakdown.h */
	const char *stretch; /* what to call one that is unfinished: "wait for a CPU" */
	/*
	 * The name of a part of the table that takes further events or options, as "locks.hold"
	 * takes the releases. A run gives that part only if one of its metrics has a reading.
	 */
	const char *part;
	const struct tracepoint *part_event; /* A run that enabled this gives the part anyway. */
	void (*read)(
		struct metric_rows *rows); /* makes the readings, if they are no plain column */
};

static inline size_t metric_where_count(const struct metric *metric)
{
	return !!metric->where[0] + !!metric->where[1];
}

struct metric_set {
	unsigned int rank; /* metrics files and --help list the sets in rising order of this */
	const char *by; /* the keys that make a subject */
	const struct metric *metrics;
	/*
	 * Usually, time that a table cannot see makes the gate undecided. If some is to be
	 * expected, these name what is unknown and what helps, and the gate only warns.
	 */
	const char *often_unknown, *advice;
};

/* A table's --total, for a metric's `read`. */
struct metric_rows {
	const struct cell *cells; /* see metric_row() */
	size_t count, stride;
	int64_t length, lost; /* of the window */
	const struct settings *settings;

	int64_t known; /* the time that the metric could see; see metric_narrow() */
	VECTOR(struct metric_result {
		char *subject;
		int64_t value;
	})
	results;
};

/* The keys of `by`, then the values of `value`. */
static inline const struct cell *metric_row(const struct metric_rows *rows, size_t index)
{
	return rows->cells + index * rows->stride;
}

/* NAME, or the one name of all threads like it that the kernel numbers anew at each boot. */
const char *stable_task_name(const char *name);
/* COUNT keys joined by "/", for the caller to free. */
char *metric_subject(const struct cell *keys, size_t count);
/* Adds a reading, in steps. Of several for one subject, sums add up, and else the highest counts.
 */
void metric_put(struct metric_rows *rows, int64_t value, const char *subject_format, ...)
	PRINTF_LIKE(3, 4);
/* Says that some subject was seen for only this long. */
void metric_narrow(struct metric_rows *rows, int64_t known);
/* AMOUNT * SCALE / DIVISOR, rounded, and no further from 0 than QUANTITY_MAX. DIVISOR is above 0.
 */
int64_t metric_scale(int64_t amount, int64_t scale, int64_t divisor);

#endif
