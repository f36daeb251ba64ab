/* What the user asks of `explain`, and its ways to answer. */
#ifndef ANALYZER_CLI_EXPLAIN_COMMAND_H
#define ANALYZER_CLI_EXPLAIN_COMMAND_H

#include "analyzer/cli/gate.h"
#include "analyzer/cli/stall_choice.h"
#include "analyzer/explain/piece_table.h"
#include "formats/output/writer.h"

struct explaining {
	struct stall_choice choice;
	int64_t pid; /* 0 unless the user named a thread */
	bool total, relative, strict, wall_clock;
	struct paths runs[SIDES]; /* before and after --vs */
	bool has_vs, vs_rest, has_worst;
	const char *by, *trace, *output;
	const struct output_format *format; /* NULL for sentences */
	const struct time_unit *unit;

	struct stalls stalls;
	bool is_calm; /* nothing stands out */
	bool has_more; /* more stand out than `stalls` has */
	struct query *piece_query;
	struct piece_totals *totals;
	int64_t unknown[BLIND_SPOTS];
};

/* For --vs, and for --vs-rest once the query that chooses the stalls is made. */
struct error *explain_vs(struct explaining *explaining, struct output *output) MUST_CHECK;
struct error *explain_vs_rest(struct explaining *explaining, struct output *output,
			      enum status *status) MUST_CHECK;

#endif
