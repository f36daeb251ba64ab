/* What `history` found: the builds at which metrics shifted and stayed, and slow drifts. */
#ifndef ANALYZER_GATE_HISTORY_H
#define ANALYZER_GATE_HISTORY_H

#include "analyzer/gate/comparison.h"
#include "analyzer/gate/level_changes.h"

#define BUILDS_MAX 1000
#define HISTORY_RUNS_MAX 10000
#define NO_BUILD SIZE_MAX

/* One metric and subject through all the builds. */
struct history_series {
	const struct gate_metric *metric;
	const char *subject; /* raw */
	int64_t *values; /* one for each run of each build in turn, or NO_VALUE */
	bool is_judged; /* it is gated, or a rule names it */
	const char *ignored_by; /* raw, or NULL */
};

struct history_row {
	const struct history_series *series;
	/* If none was found, it has no `first`, and both levels are the median. */
	struct level_change change;
	enum verdict verdict;
	const char *rule; /* raw, or NULL */
	bool fails;
};

/* Starts zeroed but for `since` and `threads`; declare it SCOPED(history). */
struct history {
	VECTOR(struct samples) builds; /* oldest first */
	const char *const *names; /* of the builds, as typed */
	size_t since; /* only a change after this build fails; with NO_BUILD, none does */
	unsigned int threads; /* that may judge it; 0 counts as 1 */

	const struct policy *policy; /* that it was judged by */
	size_t run_count;
	VECTOR(struct history_series) series;
	VECTOR(struct history_row) rows; /* worst first, and those with no change last */
	size_t changed; /* the rows that have a change, which come first */
	bool is_untested; /* it has too few runs for any change to show */
	enum outcome outcome;
	struct notes reasons, warnings; /* as in a comparison */
};

static inline bool history_row_has_change(const struct history_row *row)
{
	return row->change.first != NO_BUILD;
}

static inline bool history_fails(const struct history *history)
{
	return history->rows.count && history->rows.at[0].fails;
}

static inline struct run_groups history_groups(const struct history *history)
{
	return (struct run_groups){ history->builds.at, history->builds.count, history->names };
}

void history_scope_end(struct history *history);
struct summary history_summarize(const struct history *history);

/* "rt.runtime[motor] went from 10.00 ms/s to 13.00 ms/s (+30.0%) at b7", raw; the caller frees it.
 */
char *history_row_sentence(const struct history *history, const struct history_row *row);

#endif
