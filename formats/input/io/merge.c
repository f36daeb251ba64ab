#include "formats/input/io/merge.h"

#include "util/cache.h"

#define EVENTS_AT_ONCE 128
/* A stream that has had so many turns in a row is likely to have many more. */
#define STREAK 6
/* No event is as late, and adding 1 to it does not overflow. */
#define ENDED (INT64_MAX - 1)

/*
 * The streams are the leaves of a binary tree, and each node has the earlier of its two children.
 * Streams take turns at random, and a step here has no branch that depends on whose turn it is.
 */
struct contender {
	int64_t time;
	size_t leaf;
};

struct merge {
	const struct merge_plan *plan;
	const struct request *request;
	size_t leaves; /* a power of two, and the place of the first in `tree` */
	struct contender *tree; /* The root is at 1. */
	struct pending_events *runs; /* by a leaf's place */
};

static void merge_scope_end(struct merge *merge)
{
	free(merge->tree);
	free(merge->runs);
}

/* Gives a leaf a new time, and returns the root. A tie goes to the left. */
ALWAYS_INLINE struct contender replay(struct contender *tree, struct contender best)
{
	for (size_t node = best.leaf; node > 1; node /= 2) {
		struct contender rival = tree[node ^ 1];
		size_t wins = -(size_t)(rival.time < best.time + (int64_t)(node & 1));

		tree[node] = best;
		best.leaf ^= (best.leaf ^ rival.leaf) & wins;
		best.time = MIN(best.time, rival.time);
	}
	return best;
}

/* False at the end of that leaf's stream. */
static bool advance(const struct merge *merge, size_t leaf)
{
	const struct merge_plan *plan = merge->plan;
	void *stream = (char *)plan->streams + (leaf - merge->leaves) * plan->stream_size;

	if (!plan->advance(plan->context, stream))
		return false;
	merge->runs[leaf] = *(struct pending_events *)stream;
	return true;
}

/* Hands on all that the stream of FIRST has before any other's turn, from where it lies. */
static struct error *take_streak(const struct merge *merge, struct contender first)
{
	struct pending_events *run = &merge->runs[first.leaf];
	struct event *start = run->at, *next = start + 1;
	int64_t until = ENDED;

	for (size_t node = first.leaf; node > 1; node /= 2)
		until = MIN(until, merge->tree[node ^ 1].time - (int64_t)(node & 1));
	while (next < run->end && next->time <= until)
		next++;
	run->at = next;
	return merge->request->consume(merge->request->context, start, next - start);
}

/* Copies events to MERGED, until one stream has a streak or is at its last. Gives their count. */
static size_t interleave(const struct merge *merge, struct contender *next, struct event *merged)
{
	struct pending_events *runs = merge->runs;
	struct contender *tree = merge->tree, first = *next;
	size_t count = 0;

	for (size_t streak = 0; count < EVENTS_AT_ONCE && streak < STREAK;) {
		size_t leaf = first.leaf;
		struct event *event = runs[leaf].at;

		if (event + 1 == runs[leaf].end)
			break;
		fetch_to_read(event, 16 * sizeof(*event));
		merged[count++] = *event;
		runs[leaf].at = event + 1;
		first = replay(tree, (struct contender){ event[1].time, leaf });
		streak = (streak + 1) & -(size_t)(first.leaf == leaf);
	}
	*next = first;
	return count;
}

static struct error *merge_from(const struct merge *merge, struct contender first)
{
	struct event merged[EVENTS_AT_ONCE] __attribute__((aligned(sizeof(struct event))));

	while (first.time != ENDED && !*merge->plan->error) {
		size_t count = interleave(merge, &first, merged);
		const struct pending_events *run = &merge->runs[first.leaf];

		if (count)
			TRY(merge->request->consume(merge->request->context, merged, count));
		TRY(take_streak(merge, first));
		first.time =
			run->at < run->end || advance(merge, first.leaf) ? run->at->time : ENDED;
		first = replay(merge->tree, first);
	}
	return NULL;
}

struct error *merge_streams(const struct merge_plan *plan, const struct request *request,
			    const struct pass_summary *found)
{
	SCOPED(merge) struct merge merge = { plan, request, 1 };
	struct contender first = { ENDED };

	while (merge.leaves < plan->count)
		merge.leaves *= 2;
	merge.tree = xcalloc(2 * merge.leaves, sizeof(*merge.tree));
	merge.runs = xcalloc(2 * merge.leaves, sizeof(*merge.runs));
	for (size_t node = 0; node < 2 * merge.leaves; node++)
		merge.tree[node].time = ENDED;
	for (size_t i = 0; i < plan->count; i++)
		advance(&merge, merge.leaves + i);
	for (size_t leaf = merge.leaves; found->records && leaf < 2 * merge.leaves; leaf++) {
		struct event *event = merge.runs[leaf].at;

		if (!event)
			continue;
		if (event->time == START_UNKNOWN) {
			event->time = found->first;
			event->gap.end = MAX(event->gap.end, found->first);
		}
		first = replay(merge.tree, (struct contender){ event->time, leaf });
	}
	TRY(merge_from(&merge, first));
	return TAKE(*plan->error);
}
