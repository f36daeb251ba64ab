/* A stall's pieces, summed. */
#ifndef ANALYZER_EXPLAIN_SHARES_H
#define ANALYZER_EXPLAIN_SHARES_H

#include "analyzer/explain/stall.h"

static inline bool has_same_culprit(const struct piece *a, const struct piece *b)
{
	return a->cause == b->cause && a->culprit.pid == b->culprit.pid &&
	       a->culprit.comm == b->culprit.comm;
}

/* For a map with three words in its key. */
#define CULPRIT_KEY(piece) \
	MAP_KEY((piece)->cause, (piece)->culprit.pid, (uintptr_t)(piece)->culprit.comm)

/* Adds the next PIECE of STALL to its shares. PLACES is a map that shares_begin() has set up. */
void shares_begin(struct map *places);
void shares_add(struct stall *stall, struct map *places, const struct piece *piece);

/* By cause and culprit, the largest first. */
struct shares shares_by_culprit(const struct stall *stall);
/* Those of SHARES that have the cause and the culprit of LIKE. */
struct shares shares_of_culprit(const struct shares *shares, const struct piece *like);
/* As shares_by_culprit(), but apart for each thread on the path, each CPU, each blind spot and
 * spinning. */
struct shares shares_by_link(const struct stall *stall);
/* The stall's own shares that make up LIKE, one of those. ON_ANY_LINK takes its thread's others
 * too. */
struct shares shares_like(const struct stall *stall, const struct piece *like, bool on_any_link);

/* What sets shares apart. */
enum {
	BY_CULPRIT = 1,
	BY_SPAN = 8,
	BY_ACTIVITY = 16,
	BY_SYMBOL = 32,
	BY_CALLCHAIN = 64,
	BY_CGROUP = 128,
};

/* PARTS summed by some of those, the largest first. */
struct shares shares_sum(const struct shares *parts, unsigned int by);
int64_t shares_time(const struct shares *shares);

/* The shares of the culprit with the most time, on the thread where it has the most. Free `at`. */
struct shares main_cause(const struct stall *stall);

#endif
