/* A stall's pieces, summed. */
#ifndef ANALYZER_EXPLAIN_SHARES_H
#define ANALYZER_EXPLAIN_SHARES_H

#include "analyzer/explain/stall.h"

/* Adds the next PIECE of STALL to its shares. PLACES is a map that shares_begin() has set up. */
void shares_begin(struct map *places);
void shares_add(struct stall *stall, struct map *places, const struct piece *piece);

/* By cause and culprit, the largest first. */
struct shares shares_by_culprit(const struct stall *stall);
/* The same, but apart for each thread on the path, each CPU, each blind spot and spinning. */
struct shares shares_by_link(const struct stall *stall);

#endif
