/*
 * A stretch that never ended is in no mean, percentile or maximum, so a loop that hangs would look
 * healthy. This is what the gate makes of such stretches.
 */
#ifndef ANALYZER_GATE_UNFINISHED_H
#define ANALYZER_GATE_UNFINISHED_H

#include "analyzer/gate/samples.h"

/* A stretch that is unfinished for this many usual lengths may be a hang: see is_new_hang(). */
#define HANG_FACTOR 10

/* The longest unfinished stretch of a metric and subject in some runs. Starts zeroed. */
struct longest_unfinished {
	int64_t least; /* 0 if there is none */
	const struct sample *run;
	int64_t finished; /* the longest that did end, or 0 if no metric tells */
};

void longest_unfinished_add(struct longest_unfinished *longest, const struct samples *runs,
			    const struct gate_metric *metric, const char *subject);

/*
 * Whether LATER looks like a hang that the EARLIER runs did not have. USUAL is the subject's value
 * of METRIC, or NO_VALUE.
 */
bool is_new_hang(const struct gate_metric *metric, int64_t usual,
		 const struct longest_unfinished *earlier, const struct longest_unfinished *later);

/* RUN's value, with unfinished stretches counted at their least length; or NO_VALUE. */
int64_t value_with_unfinished(const struct sample *run, const struct gate_metric *metric,
			      const char *subject);
/* The median of those. */
int64_t median_with_unfinished(const struct samples *runs, const struct gate_metric *metric,
			       const char *subject);

/* Adds the reason why the gate cannot decide. With a RULE, that is what it may break. */
void unfinished_add_reason(struct notes *reasons, const struct gate_metric *metric,
			   const char *subject, const struct longest_unfinished *longest,
			   const char *rule);

#endif
