/* A stall's pieces, summed. */
#ifndef ANALYZER_EXPLAIN_SHARES_H
#define ANALYZER_EXPLAIN_SHARES_H

#include "analyzer/explain/stall.h"

struct share {
	struct piece piece; /* the first of those that it sums */
	int64_t time;
};

/* Free `at`. */
struct shares {
	struct share *at;
	size_t count, capacity;
};

/* By cause and culprit, the largest first. */
struct shares shares_by_culprit(const struct stall *stall);
/* The same, but apart for each thread on the path, each CPU, each blind spot and spinning. */
struct shares shares_by_link(const struct stall *stall);

#endif
