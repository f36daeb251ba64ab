#include "analyzer/explain/explain.h"

#include "analyzer/explain/span_threads.h"

/* Goes through the timeline chunk by chunk, and takes each stall along as far as the chunk goes. */
struct sweep {
	const struct explain_request *request;
	struct excerpt excerpt;
	VECTOR(struct stall *) by_start;
	size_t next; /* the first of those that has not begun */
	VECTOR(struct walk) open;
};

static void sweep_scope_end(struct sweep *sweep)
{
	VECTOR_EACH(walk, &sweep->open)
		walk_end(walk);
	excerpt_scope_end(&sweep->excerpt);
	free(sweep->by_start.at);
	free(sweep->open.at);
}

/* False if the stall has ended by LIMIT. */
static bool step(const struct explain_request *request, struct walk *walk, int64_t limit)
{
	walk_on(walk, limit);
	if (walk->stall->end > limit)
		return true;
	walk_end(walk);
	if (request->take)
		request->take(request->owner, walk->stall);
	if (request->take || request->take_piece)
		stall_clear(walk->stall);
	return false;
}

static struct error *sweep_chunk(struct sweep *sweep, struct stalls *stalls)
{
	struct excerpt *excerpt = &sweep->excerpt;
	struct stall **next = sweep->by_start.at + sweep->next, **end = next;
	int64_t start = sweep->open.count ? sweep->open.at->reached : (*next)->start;
	int64_t limit = timeline_chunk_end(excerpt->timeline, start);
	size_t kept = 0;

	excerpt->times.count = 0;
	VECTOR_EACH(walk, &sweep->open)
		time_ranges_add(&excerpt->times, start, MIN(walk->stall->end, limit));
	for (; sweep->next < stalls->count && (*end)->start < limit; end++, sweep->next++)
		time_ranges_add(&excerpt->times, (*end)->start, MIN((*end)->end, limit));
	TRY(excerpt_load(excerpt));
	VECTOR_EACH(walk, &sweep->open) {
		if (step(sweep->request, walk, limit))
			sweep->open.at[kept++] = *walk;
	}
	sweep->open.count = kept;
	for (struct walk walk; next < end; next++) {
		walk_begin(&walk, sweep->request, stalls, *next, excerpt);
		if (step(sweep->request, &walk, limit))
			*VECTOR_PUSH(&sweep->open) = walk;
	}
	return TAKE(excerpt->failure);
}

static int by_start(const void *a, const void *b)
{
	return ORDER((*(const struct stall *const *)a)->start,
		     (*(const struct stall *const *)b)->start);
}

struct error *explain_stalls(const struct timeline *timeline, const struct explain_request *request,
			     struct stalls *stalls)
{
	SCOPED(sweep) struct sweep sweep = { request };

	excerpt_init(&sweep.excerpt, timeline);
	TRY(stalls_find_threads(timeline, stalls));
	if (request->keeps_pieces) {
		stalls->pieces = NEW(struct spill);
		spill_init(stalls->pieces);
	}
	VECTOR_EACH(stall, stalls)
		*VECTOR_PUSH(&sweep.by_start) = stall;
	VECTOR_SORT(&sweep.by_start, by_start);
	while (sweep.open.count || sweep.next < stalls->count)
		TRY(sweep_chunk(&sweep, stalls));
	return NULL;
}

struct last_signs {
	int32_t pid;
	int64_t exit, run;
};

static bool note_sign(void *owner, const struct entry *entry)
{
	struct last_signs *signs = owner;

	if (entry->who.pid == signs->pid && entry->kind == ENTRY_EXIT)
		signs->exit = entry->end;
	else if (entry->who.pid == signs->pid && entry->kind <= ENTRY_RUN &&
		 entry->cpu != CPU_UNKNOWN)
		signs->run = MAX(signs->run, entry->end);
	return true;
}

struct error *stall_end_at_exit(const struct timeline *timeline, struct stall *stall)
{
	struct last_signs signs = { stall->pid };

	TRY(timeline_read(timeline, (struct time_range){ stall->start, stall->end },
			  1U << LIFE_TRACK, note_sign, &signs));
	if (signs.exit)
		TRY(timeline_read(timeline, (struct time_range){ signs.exit, stall->end },
				  TIME_TRACKS, note_sign, &signs));
	if (signs.exit && signs.run <= signs.exit)
		stall->end = signs.exit;
	return NULL;
}
