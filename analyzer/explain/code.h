/* Where a thread was during a piece: its span, what the kernel did for it, and its function. */
#ifndef ANALYZER_EXPLAIN_CODE_H
#define ANALYZER_EXPLAIN_CODE_H

#include "analyzer/explain/stall.h"
#include "analyzer/timeline/excerpt.h"

/* Sets all but the span and the cgroup, for THREAD at TIME. Moves *UNTIL back to their next change.
 */
void code_find(struct code *code, struct past_thread *thread, int64_t time, int64_t *until);
/* The same for the span. False if THREAD is in none. */
bool code_find_span(struct code *code, struct past_thread *thread, int64_t time, int64_t *until);
/* Counts the page faults that THREAD began during PIECE. */
void code_count_faults(struct piece *piece, struct past_thread *thread);
bool code_equal(const struct code *a, const struct code *b);

#endif
