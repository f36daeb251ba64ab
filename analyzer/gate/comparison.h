/* What `compare` and `check` found, for any writer to show. */
#ifndef ANALYZER_GATE_COMPARISON_H
#define ANALYZER_GATE_COMPARISON_H

#include "analyzer/gate/policy.h"
#include "analyzer/gate/samples.h"
#include "analyzer/gate/statistics.h"

enum side {
	SIDE_BASE,
	SIDE_NEW,
	SIDES
};

extern const char *const side_names[SIDES];

/* Worst first. */
enum verdict {
	VERDICT_WORSE, /* a gated metric rose: this fails the gate */
	VERDICT_BROKEN, /* a rule does not hold: so does this */
	VERDICT_GONE, /* it mattered in every base run and is in hardly any new one */
	VERDICT_UNFINISHED, /* a stretch that was not seen to end may hide either */
	VERDICT_HIGHER, /* a metric that is only shown */
	VERDICT_UNTESTED, /* a gated metric moved, in too few runs to tell it from noise */
	VERDICT_LOWER,
	VERDICT_BETTER,
	VERDICT_HOLDS, /* every rule on it holds */
	VERDICT_ONE_SIDED, /* only one side has a value */
	/* These two fold away. */
	VERDICT_NOISE, /* it moved by enough to matter, but noise could explain that */
	VERDICT_UNCHANGED,
};

enum outcome {
	OUTCOME_PASS,
	OUTCOME_FAIL,
	OUTCOME_UNDECIDED,
};

/* Values are in the steps of metric->dimension: see quantity_text() and quantity_exact(). */
struct comparison_row {
	const struct gate_metric *metric;
	const char *subject; /* raw; may be "" */
	int64_t *values[SIDES]; /* one for each run of that side, or NO_VALUE */
	size_t valued[SIDES]; /* the runs that have a value */
	size_t present[SIDES]; /* the runs in which the subject appears */
	int64_t medians[SIDES]; /* or NO_VALUE */
	int64_t change; /* the new median less the base's, or NO_VALUE */
	int64_t uncertainty; /* the largest change that noise could explain, or NO_VALUE */
	int64_t chance; /* that noise alone gives such a change in any row: a share, or NO_VALUE */
	enum verdict verdict;
	/* Raw: what ignores it, else the first rule that is broken, else the first that holds. */
	const char *rule;
	double excess; /* how far it is past a broken rule's bound, as a share of that bound */
	bool is_gated, is_ignored; /* never both */
	bool is_tested; /* it is gated, and there is a test */
};

struct comparison {
	struct samples runs[SIDES]; /* `check` has no base */
	VECTOR(struct comparison_row) rows; /* worst first */
	const struct policy *policy; /* that it was judged by */
	enum outcome outcome;
	struct notes reasons; /* raw: why the gate cannot decide, and what to do */
	struct notes warnings; /* raw: these do not change the outcome */
};

struct comparison *comparison_create(void);
void comparison_destroy(struct comparison *comparison);
DEFINE_SCOPED(comparison)

struct run_groups comparison_groups(const struct comparison *comparison);

/* The index of the first row whose verdict is VERDICT or a milder one, or the count. */
static inline size_t comparison_first_with(const struct comparison *comparison,
					   enum verdict verdict)
{
	return COUNT_BEFORE(comparison->rows.at, comparison->rows.count, item->verdict < verdict);
}

/* One word each: "worse", "unchanged"; "pass", "fail", "undecided". */
const char *verdict_name(enum verdict verdict);
const char *outcome_name(enum outcome outcome);

static inline bool verdict_fails(enum verdict verdict)
{
	return verdict == VERDICT_WORSE || verdict == VERDICT_BROKEN;
}

static inline bool verdict_is_bad(enum verdict verdict)
{
	return verdict <= VERDICT_UNFINISHED;
}

/* A gated metric rose by enough to matter, and the test could not tell that from noise. */
static inline bool row_may_hide_a_rise(const struct comparison_row *row)
{
	return row->verdict == VERDICT_NOISE && row->is_tested && row->change > 0;
}

/* For people; "" for NO_VALUE. "12.50 ms/s" */
struct short_text row_value_text(const struct comparison_row *row, int64_t value);
/* With PLUS "+": "+31.2%"; from a base of 0, "+12.50 ms/s"; and of a share, "+12.5 points". */
struct short_text change_text(enum dimension dimension, int64_t base, int64_t amount,
			      const char *plus);
/* CHANGE as a share of BASE, or NO_VALUE if there is none or BASE is 0. */
int64_t change_share(int64_t base, int64_t change);
/* The size of CHANGE in multiples of BASE, to rank rows by. */
double relative_size(int64_t base, int64_t change);
struct short_text row_change_text(const struct comparison_row *row);
/* "4.1%", in the same terms as the change. */
struct short_text row_uncertainty_text(const struct comparison_row *row);
/* "rt.runtime[audio mix]", raw, for the caller to free. */
char *subject_title(const struct gate_metric *metric, const char *subject);
char *row_title(const struct comparison_row *row);

/* The last line: "fail: 1 metric got worse (7 base runs, 7 new runs); the worst is ...". */
struct summary {
	char *line; /* raw */
	size_t result_length; /* up to the semicolon, if there is one; that part holds no name */
	bool names_row; /* the rest holds text from a trace */
};

/* Appends "; 2 metrics that are only shown rose". */
void describe_shown(struct text *text, size_t higher);
struct summary comparison_summarize(const struct comparison *comparison);

/* Whether RULE is about ROW, and the runs give what it needs. */
bool rule_applies(const struct rule *rule, const struct comparison_row *row);

#endif
