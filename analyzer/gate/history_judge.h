/* From the runs of many builds to what changed. */
#ifndef ANALYZER_GATE_HISTORY_JUDGE_H
#define ANALYZER_GATE_HISTORY_JUDGE_H

#include "analyzer/gate/history.h"

/* Fills in all that follows `since`. POLICY must outlive the history. */
void history_judge(struct history *history, struct policy *policy);

#endif
