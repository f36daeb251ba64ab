/* The pieces of stalls as rows: one by one, or summed by keys. */
#ifndef ANALYZER_EXPLAIN_PIECE_TABLE_H
#define ANALYZER_EXPLAIN_PIECE_TABLE_H

#include "analyzer/explain/stall.h"

#define PIECE_KEYS \
	"stall, cause, pid, comm, culprit_pid, culprit_comm, chain, span, activity, symbol, callchain, cgroup"
#define ROW_DEFAULT_KEYS "cause,pid,comm,culprit_pid,culprit_comm,chain"
#define TOTAL_DEFAULT_KEYS "cause,culprit_pid,culprit_comm"
#define FOLDED_DEFAULT_KEYS "comm,span,cause,culprit_comm,activity,callchain"

/* KEYS is as for --by. The caller destroys *RET, also after an error. */
struct error *piece_query_create(const char *keys, struct query **ret) MUST_CHECK;

/* Sends every piece to SINK, all but its end(). ZERO is the time that is shown as 0. */
struct error *pieces_write(const struct stalls *stalls, const struct query *query, int64_t zero,
			   struct table_sink *sink) MUST_CHECK;

struct piece_totals;

/* STALLS numbers the stalls, and need not have any yet. */
struct piece_totals *piece_totals_create(const struct query *query, const struct settings *settings,
					 const struct stalls *stalls);
void piece_totals_destroy(struct piece_totals *totals);
DEFINE_SCOPED(piece_totals)
void piece_totals_add(struct piece_totals *totals, const struct stall *stall);
/* Sends the sums to SINK, the largest first, all but its end(). HAS_SHARES adds a column. */
struct error *piece_totals_write(struct piece_totals *totals, bool has_shares,
				 struct table_sink *sink) MUST_CHECK;

#endif
