/* What `compare` and `check` found, for any writer to show. */
#ifndef ANALYZER_GATE_COMPARISON_H
#define ANALYZER_GATE_COMPARISON_H

#include "analyzer/gate/metrics.h"
#include "analyzer/gate/statistics.h"

enum side {
	SIDE_BASE,
	SIDE_NEW,
	SIDES
};

/* Worst first. */
enum verdict {
	VERDICT_WORSE, /* a gated metric rose: this fails the gate */
	VERDICT_BROKEN, /* a rule does not hold: so does this */
	VERDICT_GONE, /* it mattered in every base run and is in hardly any new one */
	VERDICT_UNTESTED, /* a gated metric moved, in too few runs to tell it from noise */
	VERDICT_NOISE, /* a gated metric rose by no more than the noise */
	VERDICT_HIGHER, /* a metric that is only shown */
	VERDICT_LOWER,
	VERDICT_BETTER,
	VERDICT_HOLDS, /* every rule on it holds */
	VERDICT_ONE_SIDED, /* only one side has a value */
	VERDICT_UNCHANGED, /* these fold away */
};

enum outcome {
	OUTCOME_PASS,
	OUTCOME_FAIL,
	OUTCOME_UNDECIDED,
};

struct sample {
	char *name; /* its path, raw */
	struct metrics *metrics;
};

struct samples {
	struct sample *at;
	size_t count, capacity;
};

/* Values are in the steps of metric->dimension: see quantity_text() and quantity_exact(). */
struct comparison_row {
	const struct metric *metric;
	const char *subject; /* raw; may be "" */
	int64_t *values[SIDES]; /* one for each run of that side, or NO_VALUE */
	size_t present[SIDES]; /* the runs in which the subject appears */
	int64_t medians[SIDES]; /* or NO_VALUE */
	int64_t change; /* the new median less the base's, or NO_VALUE */
	int64_t uncertainty; /* half the width of the change's 95% interval, or NO_VALUE */
	int64_t chance; /* that noise alone gives such a change in any row: a share, or NO_VALUE */
	enum verdict verdict;
	const char *rule; /* raw: the first that is broken, else the first that holds, else NULL */
};

struct comparison {
	struct samples runs[SIDES]; /* `check` has no base */
	VECTOR(struct comparison_row) rows; /* worst first */
	bool has_rules; /* they replace the test of the gated metrics */
	enum outcome outcome;
	struct notes reasons; /* raw: why the gate cannot decide, and what to do */
	struct notes warnings; /* raw: these do not change the outcome */
};

struct comparison *comparison_create(void);
void comparison_destroy(struct comparison *comparison);
DEFINE_SCOPED(comparison)

/* One word each: "worse", "unchanged"; "pass", "fail", "undecided". */
const char *verdict_name(enum verdict verdict);
const char *outcome_name(enum outcome outcome);

static inline bool verdict_fails(enum verdict verdict)
{
	return verdict == VERDICT_WORSE || verdict == VERDICT_BROKEN;
}

/* For people; "" for NO_VALUE. "12.50 ms/s" */
struct short_text row_value_text(const struct comparison_row *row, int64_t value);
/* "+31.2%", or "+12.50 ms/s" from a base of 0. */
struct short_text row_change_text(const struct comparison_row *row);
/* "4.1%", in the same terms as the change. */
struct short_text row_uncertainty_text(const struct comparison_row *row);
/* "rt.runtime[audio mix]", raw, for the caller to free. */
char *row_title(const struct comparison_row *row);
/* "fail: 1 metric got worse (7 base runs, 7 new runs)", for the caller to free. */
char *comparison_summary(const struct comparison *comparison);

#endif
