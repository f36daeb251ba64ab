#include "analyzer/tally/worst.h"

#include "analyzer/tally/keys.h"
#include "util/heap.h"

static int worse_first(const void *left, const void *right)
{
	const struct worst_entry *a = left, *b = right;

	return ORDER(b->length, a->length) ?: ORDER(a->start, b->start) ?: keys_compare(a->query, a->keys, b->keys);
}

#define MILDER(a, b) (worse_first(&(a), &(b)) > 0)
DEFINE_HEAP(mildest_first, struct worst_entry, MILDER)

void worst_offer(struct worst *worst, const struct query *query, const key_value *keys,
		 int64_t start, int64_t length)
{
	bool full = worst->count == query->worst;

	if (full && length < worst->at[0].length)
		return;

	struct worst_entry entry = { start, length, query };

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
}
