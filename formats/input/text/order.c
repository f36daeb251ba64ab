#include "formats/input/text/order.h"

#define IS_EARLIER(a, b) ((a)->time < (b)->time)
DEFINE_SORT(events, struct event, IS_EARLIER)

void order_sort(struct batch *batch, struct sort_scratch *scratch)
{
	events_sort(batch->at, batch->count, scratch);
}

void order_merge(struct batch *batch, const struct batch *later, struct sort_scratch *scratch)
{
	size_t middle = batch->count;

	if (!later->count)
		return;
	VECTOR_RESERVE(batch, later->count);
	memcpy(batch->at + middle, later->at, later->count * sizeof(*later->at));
	batch->count += later->count;
	events_merge(batch->at, batch->at + middle, batch->at + batch->count, scratch);
}
