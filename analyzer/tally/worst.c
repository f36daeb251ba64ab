#include "analyzer/tally/worst.h"

#include "analyzer/tally/keys.h"
#include "util/heap.h"

/* A list of a sample's minimum has the lowest first. */
static int larger_first(const struct query *query, struct int128 a, struct int128 b)
{
	bool lowest = query->values->is_signed && query->values->statistic == STAT_MIN;

	return lowest ? int128_compare(a, b) : int128_compare(b, a);
}

static int worse_first(const void *left, const void *right)
{
	const struct worst_entry *a = left, *b = right;

	return larger_first(a->query, a->size, b->size) ?: ORDER(a->start, b->start) ?: keys_compare(a->query, a->keys, b->keys) ?: ORDER(a->seen_until, b->seen_until);
}

#define MILDER(a, b) (worse_first(&(a), &(b)) > 0)
DEFINE_HEAP(mildest_first, struct worst_entry, MILDER)

void worst_offer(struct worst *worst, const struct query *query, const key_value *keys,
		 int64_t start, struct int128 size, int64_t seen_until)
{
	bool full = worst->count == query->worst;

	if (full && larger_first(query, size, worst->at[0].size) > 0)
		return;

	struct worst_entry entry = { start, size, seen_until, query };

	keys_pick(query, keys, entry.keys);
	if (!full) {
		VECTOR_RESERVE(worst, 1);
		mildest_first_push(worst->at, worst->count++, entry);
	} else if (MILDER(worst->at[0], entry)) {
		mildest_first_replace_top(worst->at, worst->count, entry);
	}
}

void worst_sort(struct worst *worst)
{
	VECTOR_SORT(worst, worse_first);
	VECTOR_EACH(entry, worst)
		worst->has_unfinished |= entry->seen_until != 0;
}
