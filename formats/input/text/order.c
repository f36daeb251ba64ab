#include "formats/input/text/order.h"

/* Merges the runs before and after MIDDLE. The work follows their overlap, not their length. */
static void merge_runs(struct event *start, struct event *middle, const struct event *end,
		       struct batch *scratch)
{
	struct event *to = middle;

	while (middle < end && to > start && to[-1].time > middle->time)
		to--;
	if (to == middle)
		return;

	size_t count = middle - to;

	VECTOR_RESERVE(scratch, count);
	memcpy(scratch->at, to, count * sizeof(*to));
	for (const struct event *early = scratch->at; early < scratch->at + count;)
		*to++ = middle < end && middle->time < early->time ? *middle++ : *early++;
}

void order_sort(struct batch *batch, struct batch *scratch)
{
	for (size_t run = 1; run < batch->count; run *= 2) {
		for (size_t start = 0; start + run < batch->count; start += 2 * run)
			merge_runs(batch->at + start, batch->at + start + run,
				   batch->at + MIN(start + 2 * run, batch->count), scratch);
	}
}

void order_merge(struct batch *batch, const struct batch *later, struct batch *scratch)
{
	size_t middle = batch->count;

	if (!later->count)
		return;
	VECTOR_RESERVE(batch, later->count);
	memcpy(batch->at + middle, later->at, later->count * sizeof(*later->at));
	batch->count += later->count;
	merge_runs(batch->at, batch->at + middle, batch->at + batch->count, scratch);
}
