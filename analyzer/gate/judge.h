/* From runs to verdicts. */
#ifndef ANALYZER_GATE_JUDGE_H
#define ANALYZER_GATE_JUDGE_H

#include "analyzer/gate/comparison.h"
#include "analyzer/gate/policy.h"

/* Fills in all but the runs, which have one interval. POLICY must outlive the comparison. */
void comparison_judge(struct comparison *comparison, const struct policy *policy);

/* Whether RULE is about ROW, and the runs give what it needs. */
bool rule_applies(const struct rule *rule, const struct comparison_row *row);
/* The runs of SIDE that have a value in ROW. */
size_t row_value_count(const struct comparison *comparison, const struct comparison_row *row,
		       enum side side);

#endif
