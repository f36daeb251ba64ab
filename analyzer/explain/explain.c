#include "analyzer/explain/explain.h"

#include "analyzer/explain/span_threads.h"
#include "util/cache.h"
#include "util/sort.h"

struct start {
	int64_t time;
	struct stall *stall;
};

#define IS_EARLIER(a, b) ((a)->time < (b)->time)
DEFINE_SORT(starts, struct start, IS_EARLIER)

/* Goes through the timeline chunk by chunk, and takes each stall along as far as the chunk goes. */
struct sweep {
	struct excerpt *excerpt;
	VECTOR(struct start) starts;
	size_t next; /* the first of those that has not begun */
	struct walk walk; /* for each stall that begins */
	VECTOR(struct walk) open;
};

static void sweep_scope_end(struct sweep *sweep)
{
	VECTOR_EACH(walk, &sweep->open)
		walk_scope_end(walk);
	walk_scope_end(&sweep->walk);
	free(sweep->starts.at);
	free(sweep->open.at);
}

/* False if the stall has ended by LIMIT. */
static bool step(struct walk *walk, int64_t limit)
{
	walk_on(walk, limit);
	if (walk->stall->end > limit)
		return true;
	walk_end(walk);
	return false;
}

static struct error *sweep_chunk(struct sweep *sweep)
{
	struct excerpt *excerpt = sweep->excerpt;
	struct walk *fresh = &sweep->walk;
	const struct start *next = sweep->starts.at + sweep->next, *end = next;
	int64_t start = sweep->open.count ? sweep->open.at->reached : next->time;
	int64_t limit = timeline_chunk_end(excerpt->timeline, start);
	size_t kept = 0;

	excerpt->times.count = 0;
	VECTOR_EACH(walk, &sweep->open)
		time_ranges_add(&excerpt->times, start, MIN(walk->stall->end, limit));
	for (; sweep->next < sweep->starts.count && end->time < limit; end++, sweep->next++)
		time_ranges_add(&excerpt->times, end->time, MIN(end->stall->end, limit));
	TRY(excerpt_load(excerpt));
	VECTOR_EACH(walk, &sweep->open) {
		if (step(walk, limit))
			sweep->open.at[kept++] = *walk;
		else
			walk_scope_end(walk);
	}
	sweep->open.count = kept;
	for (; next < end; next++) {
		fetch_all_to_write(next[MIN(4, end - next - 1)].stall, 0, sizeof(struct stall));
		walk_begin(fresh, next->stall);
		if (step(fresh, limit)) {
			*VECTOR_PUSH(&sweep->open) = *fresh;
			*fresh = (struct walk){ fresh->request, fresh->stalls, excerpt };
		}
	}
	return TAKE(excerpt->failure);
}

struct error *explain_stalls_with(struct excerpt *excerpt, const struct explain_request *request,
				  struct stalls *stalls)
{
	SCOPED(sweep) struct sweep sweep = { excerpt, .walk = { request, stalls, excerpt } };
	SCOPED(free) struct sort_scratch scratch = { 0 };

	TRY(stalls_find_threads(excerpt->timeline, stalls));
	if (request->keeps_pieces) {
		stalls->pieces = NEW(struct spill);
		spill_init(stalls->pieces);
	}
	VECTOR_RESERVE(&sweep.starts, stalls->count);
	VECTOR_EACH(stall, stalls)
		*VECTOR_PUSH(&sweep.starts) = (struct start){ stall->start, stall };
	starts_sort(sweep.starts.at, sweep.starts.count, &scratch);
	while (sweep.open.count || sweep.next < stalls->count)
		TRY(sweep_chunk(&sweep));
	return NULL;
}

struct error *explain_stalls(const struct timeline *timeline, const struct explain_request *request,
			     struct stalls *stalls)
{
	SCOPED(excerpt) struct excerpt excerpt;

	excerpt_init(&excerpt, timeline);
	return explain_stalls_with(&excerpt, request, stalls);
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
