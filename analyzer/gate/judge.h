/* From runs to verdicts. */
#ifndef ANALYZER_GATE_JUDGE_H
#define ANALYZER_GATE_JUDGE_H

#include "analyzer/gate/comparison.h"
#include "analyzer/gate/rules.h"

#define DEFAULT_MAX_LOST (5 * ONE_PERCENT)

struct policy {
	struct rules rules; /* with none, the gated metrics are tested */
	int64_t max_lost; /* the share of a run that may be unknown */
};

/* Fills in all but the runs, which have one interval. POLICY must outlive the comparison. */
void comparison_judge(struct comparison *comparison, const struct policy *policy);

/* Its last step: adds each reason why the rows, however good, cannot pass the gate. */
void comparison_add_doubts(struct comparison *comparison, const struct policy *policy);
/* Whether RULE is about ROW, and the runs give what it needs. */
bool rule_applies(const struct rule *rule, const struct comparison_row *row);
/* The runs of SIDE that have a value in ROW. */
size_t row_value_count(const struct comparison *comparison, const struct comparison_row *row,
		       enum side side);

#endif
