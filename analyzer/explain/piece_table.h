/* The pieces of stalls as rows: one by one, or summed by keys. */
#ifndef ANALYZER_EXPLAIN_PIECE_TABLE_H
#define ANALYZER_EXPLAIN_PIECE_TABLE_H

#include "analyzer/explain/stall.h"

#define TOTAL_DEFAULT_KEYS "cause,culprit_pid,culprit_comm"
#define TOTAL_KEYS "stall, cause, pid, comm, culprit_pid, culprit_comm, chain"

/* Sends every piece to SINK, all but its end(). ZERO is the time that is shown as 0. */
struct error *pieces_write(const struct stalls *stalls, int64_t zero,
			   struct table_sink *sink) MUST_CHECK;

struct piece_totals;

/* KEYS is as for --by, or NULL. STALLS numbers the stalls, and need not have any yet. */
struct error *piece_totals_create(const char *keys, const struct settings *settings,
				  const struct stalls *stalls,
				  struct piece_totals **ret) MUST_CHECK;
void piece_totals_destroy(struct piece_totals *totals);
DEFINE_SCOPED(piece_totals)
void piece_totals_add(struct piece_totals *totals, const struct stall *stall);
/* Sends the sums to SINK, the largest first, all but its end(). */
struct error *piece_totals_write(struct piece_totals *totals, struct table_sink *sink) MUST_CHECK;

#endif
