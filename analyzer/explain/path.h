/*
 * Follows a stall's critical path. While a thread sleeps, the path is that of the thread which woke
 * it, and so on down; while it waits for a CPU, the culprit is whoever has that CPU.
 */
#ifndef ANALYZER_EXPLAIN_PATH_H
#define ANALYZER_EXPLAIN_PATH_H

#include "analyzer/explain/stall.h"
#include "analyzer/timeline/excerpt.h"

struct explain_request {
	bool keeps_pieces;
	/* May be NULL. Takes each stall's path, in no set order, after which that path is freed. */
	void (*take)(void *owner, const struct stall *stall);
	void *owner;
	bool assumes_wakers; /* Where nothing tells a task's wakeups from an interrupt's, it was the
				task. */
	/* May be NULL. Takes each piece, and the stalls then get neither shares nor links. */
	void (*take_piece)(void *owner, const struct stall *stall, const struct piece *piece);
};

/*
 * The way along a stall's path, which may take many excerpts. It can serve one stall after another,
 * and keeps its memory for the next. Set the first three, and zero the rest.
 */
struct walk {
	const struct explain_request *request;
	struct stalls *stalls;
	struct excerpt *excerpt;
	struct stall *stall;
	int64_t reached; /* by the earlier steps */
	struct map links; /* from what sets a link apart, to an index + 1 */
	struct map shares;
	struct piece last; /* The next one may still go on with it. */
	const struct entry *stay; /* that the path is in, or NULL */
	bool is_in_wait; /* That stay is one for a known CPU. */
	const struct entry *above; /* the stay of the thread above, or NULL */
	VECTOR(struct link) spare_links;
	struct shares spare_shares;
};

void walk_begin(struct walk *walk, struct stall *stall);
/* Gives the stall its links and pieces up to LIMIT. The excerpt has the time until then. */
void walk_on(struct walk *walk, int64_t limit);
/* Hands the stall to the request. */
void walk_end(struct walk *walk);
void walk_scope_end(struct walk *walk);

#endif
