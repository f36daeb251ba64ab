/* From the gate's verdicts to the subjects behind them, and to its "why". */
#ifndef ANALYZER_DIFF_GATE_WHY_H
#define ANALYZER_DIFF_GATE_WHY_H

#include "analyzer/diff/sentences.h"
#include "analyzer/gate/history.h"
#include "analyzer/gate/load.h"

/* Subtracts the RUNS that have a breakdown by cause. NOTES gets a note on any that have none. */
void diff_runs(struct diff *diff, const struct samples runs[SIDES], struct notes *notes);
/* Marks the subjects of the rows that failed, and WITH_UNTESTED those that rose in too few runs. */
void diff_want_rows(struct diff *diff, const struct comparison *comparison, bool with_untested,
		    struct notes *notes);

/* Says what to record, if the runs have no spans and no loops. */
void diff_advise_markers(const struct diff *diff, struct notes *notes);

/* These read the traces among the runs again. A failure becomes a note, and changes no verdict. */
void comparison_why(const struct loader *loader, const struct comparison *comparison,
		    struct why *why);
void history_why(const struct loader *loader, const struct history *history, struct why *why);

#endif
