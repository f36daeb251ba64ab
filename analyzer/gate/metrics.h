/* One run boiled down to a few numbers. */
#ifndef ANALYZER_GATE_METRICS_H
#define ANALYZER_GATE_METRICS_H

#include "analyzer/explain/breakdown.h"
#include "analyzer/gate/catalogue.h"
#include "analyzer/gate/quantity.h"
#include "util/names.h"

struct reading {
	const struct gate_metric *metric;
	const char *subject; /* raw; "" if the metric has none */
	int64_t value;
};

/* Starts zeroed; free `at`. */
struct readings {
	struct reading *at;
	size_t count, capacity;
};

enum machine_fact {
	MACHINE_KERNEL,
	MACHINE_ARCHITECTURE,
	MACHINE_CPUS,
	MACHINE_FACTS
};

/* "kernel", "architecture" and "cpus", as files and JSON call them. */
extern const char *const machine_fact_names[MACHINE_FACTS];

/* An option that shaped the readings, other than the interval. */
struct run_option {
	const char *name, *value; /* the name has no dashes */
};

struct coverage {
	bool is_given;
	bool is_quiet; /* its events were enabled, and none happened */
	int64_t known; /* the share of the window that the part could see */
};

struct metrics {
	const struct catalogue *catalogue;
	int64_t interval;
	int64_t run_id; /* tells runs with equal readings from copies of one */
	bool damaged, is_from_file;
	bool lost_untimed; /* events were lost, and nothing says when */
	VECTOR(struct run_option) options;
	VECTOR(bool) looked_for; /* by the metric's index; see metrics_knows() */
	VECTOR(struct coverage) parts; /* by the part's index */
	const char *machine[MACHINE_FACTS]; /* NULL where the recording does not tell */
	struct notes warnings; /* about the recording itself; raw */
	/* All three are in the order of reading_compare(). */
	struct readings readings;
	struct readings unfinished; /* the least length, in ns, of the longest unfinished stretch */
	struct readings with_unfinished; /* the value if those stretches had ended at that length */
	struct breakdown *causes; /* NULL in a file before version 4, or if not yet measured */
	struct names *names; /* owns the text */
};

/* CATALOGUE must outlive them. */
struct metrics *metrics_create(const struct catalogue *catalogue);
void metrics_destroy(struct metrics *metrics);
DEFINE_SCOPED(metrics)
/* A copy of TEXT that lives as long as METRICS. */
const char *metrics_keep(struct metrics *metrics, const char *text);
/* LIST is one of the three of METRICS. */
void metrics_add(struct metrics *metrics, struct readings *list, const struct gate_metric *metric,
		 const char *subject, int64_t value);

/*
 * Whether the release that measured the run looked for METRIC. If it did not, the lack of a reading
 * says nothing about the run.
 */
static inline bool metrics_knows(const struct metrics *metrics, const struct gate_metric *metric)
{
	return metric->index < metrics->looked_for.count && metrics->looked_for.at[metric->index];
}

void metrics_learn(struct metrics *metrics, const struct gate_metric *metric);

/* Whether the recording had the events that PART takes. */
static inline bool metrics_gives(const struct metrics *metrics, const struct part *part)
{
	return part->index < metrics->parts.count && metrics->parts.at[part->index].is_given;
}

/* The run gives PART, which saw at most the share KNOWN of the window. */
void metrics_give(struct metrics *metrics, const struct part *part, int64_t known);

static inline bool metrics_is_quiet(const struct metrics *metrics, const struct part *part)
{
	return metrics_gives(metrics, part) && metrics->parts.at[part->index].is_quiet;
}

/* Whether the run would have a reading of METRIC for any subject that it held. */
static inline bool metrics_measures(const struct metrics *metrics, const struct gate_metric *metric)
{
	return metrics_knows(metrics, metric) && metrics_gives(metrics, metric->part);
}

/* NULL if the option was not given. */
const char *metrics_option(const struct metrics *metrics, const char *name);

/* For qsort: by the catalogue's order, then by the subject's bytes. */
int reading_compare(const void *a, const void *b);
/* NULL if there is no such reading. */
const struct reading *readings_find(const struct readings *readings,
				    const struct gate_metric *metric, const char *subject);

static inline const struct reading *
metrics_find(const struct metrics *metrics, const struct gate_metric *metric, const char *subject)
{
	return readings_find(&metrics->readings, metric, subject);
}

/* The length of the run. */
static inline int64_t metrics_window(const struct metrics *metrics)
{
	return metrics_find(metrics, metrics->catalogue->window, "")->value;
}

/* Whether they are one run, be it as a trace or as a file of any release. */
bool metrics_same_run(const struct metrics *a, const struct metrics *b);
/* Whether the run gives any table at all. */
bool metrics_has_tables(const struct metrics *metrics);

#endif
