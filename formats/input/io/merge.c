#include "formats/input/io/merge.h"

#include "util/cache.h"
#include "util/heap.h"

struct head {
	int64_t time;
	struct pending_events *run; /* their addresses are in the order of the streams */
};

static inline bool earlier(struct head a, struct head b)
{
	return (a.time < b.time) | ((a.time == b.time) & (a.run < b.run));
}

DEFINE_HEAP(heads, struct head, earlier)

/* HEAP has two more past COUNT, which hold the latest possible time. */
static struct error *merge(const struct merge_plan *plan, const struct request *request,
			   struct head *heap, size_t count)
{
	heads_build(heap, count);
	while (count && !*plan->error) {
		struct pending_events *run = heap[0].run;
		struct head rival = heap[1 + earlier(heap[2], heap[1])];
		int64_t until = rival.time - (run > rival.run);
		struct event *first = run->at, *next = first + 1;

		/* All of this stream's events that come before any other's go in one call. */
		while (next < run->end && next->time <= until)
			next++;
		run->at = next;
		fetch_to_read(next, 8 * sizeof(*next));
		fetch_to_read(next, 9 * sizeof(*next));
		TRY(request->consume(request->context, first, next - first));
		if (next < run->end || plan->advance(plan->context, run)) {
			heads_replace_top(heap, count, (struct head){ run->at->time, run });
		} else {
			heads_pop(heap, count--);
			heap[count].time = INT64_MAX;
		}
	}
	return TAKE(*plan->error);
}

struct error *merge_streams(const struct merge_plan *plan, const struct request *request,
			    const struct pass_summary *found)
{
	SCOPED(free) struct head *heap = xcalloc(plan->count + 2, sizeof(*heap));
	size_t count = 0;

	for (size_t i = 0; i < plan->count; i++) {
		void *stream = (char *)plan->streams + i * plan->stream_size;

		if (plan->advance(plan->context, stream))
			heap[count++].run = stream;
	}
	for (size_t i = 0; i < count; i++) {
		struct event *event = heap[i].run->at;

		if (event->time == START_UNKNOWN) {
			event->time = found->first;
			event->gap.end = MAX(event->gap.end, found->first);
		}
		heap[i].time = event->time;
	}
	heap[count] = heap[count + 1] = (struct head){ INT64_MAX, plan->streams };
	return merge(plan, request, heap, found->records ? count : 0);
}
