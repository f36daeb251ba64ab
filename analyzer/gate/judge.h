/* From runs to verdicts. */
#ifndef ANALYZER_GATE_JUDGE_H
#define ANALYZER_GATE_JUDGE_H

#include "analyzer/gate/comparison.h"

/* Fills in all but the runs, which have one interval. POLICY must outlive the comparison. */
void comparison_judge(struct comparison *comparison, struct policy *policy);

#endif
