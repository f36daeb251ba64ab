#include "analyzer/tally/worst.h"

#include "analyzer/tally/keys.h"

static int worse_first(const void *left, const void *right, void *query)
{
	const struct worst_entry *a = left, *b = right;

	return ORDER(b->length, a->length) ?: ORDER(a->start, b->start) ?: keys_compare(query, a->keys, b->keys);
}

static bool milder(const struct query *query, const struct worst_entry *a,
		   const struct worst_entry *b)
{
	return worse_first(a, b, (void *)query) > 0;
}

void worst_offer(struct worst *worst, const struct query *query, const key_value *keys,
		 int64_t start, int64_t length)
{
	bool full = worst->count == query->worst;
	size_t at = 0;

	if (full && length < worst->at[0].length)
		return;

	struct worst_entry entry = { start, length };

	keys_pick(query, keys, entry.keys);
	if (!full) {
		VECTOR_RESERVE(worst, 1);
		for (at = worst->count++; at && milder(query, &entry, &worst->at[(at - 1) / 2]);
		     at = (at - 1) / 2)
			worst->at[at] = worst->at[(at - 1) / 2];
	} else if (milder(query, &worst->at[0], &entry)) {
		for (size_t child; (child = 2 * at + 1) < worst->count; at = child) {
			child += child + 1 < worst->count &&
				 milder(query, &worst->at[child + 1], &worst->at[child]);
			if (!milder(query, &worst->at[child], &entry))
				break;
			worst->at[at] = worst->at[child];
		}
	} else {
		return;
	}
	worst->at[at] = entry;
}

void worst_sort(struct worst *worst, const struct query *query)
{
	if (worst->count)
		qsort_r(worst->at, worst->count, sizeof(*worst->at), worse_first, (void *)query);
}
