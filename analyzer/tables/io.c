/* Block I/O: requests, their sizes, and the time from issue to completion. */
#include <stdio.h>

#include "analyzer/state/dropped_counts.h"
#include "analyzer/state/gaps.h"
#include "analyzer/state/task_names.h"
#include "analyzer/tally/feed.h"
#include "formats/events/block.h"

enum {
	DEV,
	OP,
	SIZE_BYTES,
	PID,
	COMM,
	KEYS
};
enum {
	REQUESTS,
	BYTES,
	SERVICE
};
#define SECTOR_SIZE 512
/* Of the requests in flight for one sector, how many are looked through for one of the right size.
 */
#define SEARCH_MAX 64

/* In the order of enum block_op. */
static const char *const operations[] = { "read",   "write", "flush", "discard",
					  "zeroes", "zone",  "other", NULL };

static const struct key io_keys[] = {
	[DEV] = { "dev", KEY_TEXT, "the disk, as devMAJOR-MINOR" },
	[OP] = { "op", KEY_TEXT, "the operation", operations },
	[SIZE_BYTES] = { "size_bytes", KEY_NUMBER,
			 "the power of two at or below the request's size" },
	[PID] = { "pid", KEY_NUMBER, "the thread that issued it, which is often a kworker" },
	[COMM] = { "comm", KEY_TEXT, "its name" },
	{ NULL },
};

static const struct measure io_measures[] = {
	[REQUESTS] = { "requests", MEASURE_POINT, "requests, at their first issue" },
	[BYTES] = { "bytes", MEASURE_POINT, "their size", .has_sizes = true },
	[SERVICE] = { "service", MEASURE_STRETCH,
		      "time from the first issue to the last completion" },
	{ NULL },
};

struct in_flight {
	struct in_flight *next;
	int64_t issued;
	uint32_t sectors_left;
	key_value keys[KEYS];
};

/* Requests have no id, so those of one place and size complete in the order of their issue. */
struct queue {
	struct in_flight *first, *last;
	size_t count, requeued;
	int64_t requeued_at;
};

struct io {
	const struct context *context;
	struct map queues, device_names;
	struct gaps gaps;
	size_t open;
	bool has_completions;
	uint64_t across_gap, unissued, forgotten;
};

/* A request with no sectors, such as a flush, names one sector at issue and another at the end. */
#define PLACE(block, sector)                                      \
	MAP_KEY((uint64_t)(block)->dev << 8 | block_op_of(block), \
		(block)->nr_sector ? (sector) : UINT64_MAX)

static void enqueue(struct queue *queue, struct in_flight *request)
{
	request->next = NULL;
	*(queue->count++ ? &queue->last->next : &queue->first) = request;
	queue->last = request;
}

/* Takes the request after PREVIOUS, or else the first. Removes the queue with its last request. */
static struct in_flight *dequeue(struct io *io, struct queue *queue, struct in_flight *previous)
{
	struct in_flight **link = previous ? &previous->next : &queue->first, *request = *link;

	*link = request->next;
	if (queue->last == request)
		queue->last = previous;
	queue->count--;
	queue->requeued = MIN(queue->requeued, queue->count);
	if (!queue->count)
		map_remove(&io->queues, queue);
	return request;
}

static void forget_all(struct io *io)
{
	MAP_EACH(struct queue, queue, &io->queues) {
		while (queue->first) {
			SCOPED(free) struct in_flight *request = queue->first;

			queue->first = request->next;
		}
	}
	map_clear(&io->queues);
	io->forgotten += io->open;
	io->open = 0;
}

static const char *device_name(struct io *io, uint32_t dev)
{
	const char **name = map_insert(&io->device_names, MAP_KEY(dev));
	char text[32];

	if (!*name)
		*name = names_intern(
			io->context->recording->names, text,
			snprintf(text, sizeof(text), "dev%u-%u", dev >> 20, dev & 0xfffff));
	return *name;
}

static void on_issue(void *state, const struct event *event)
{
	struct io *io = state;
	const struct block_request *block = EVENT_FIELDS(block_request, event);
	struct feed *feed = io->context->feed;
	struct queue *queue = map_find(&io->queues, PLACE(block, block->sector));
	/* Old kernels give `bytes` only for commands that have no sectors. */
	int64_t bytes = block->nr_sector ? (int64_t)block->nr_sector * SECTOR_SIZE : block->bytes;

	/* The second issue was among the lost events, and this is another request. */
	if (queue && io->gaps.end <= event->time &&
	    gaps_overlap(&io->gaps, queue->requeued_at, event->time))
		queue->requeued = 0;
	if (queue && queue->requeued) {
		queue->requeued--;
		return;
	}
	/* A recording of issues alone is no fault, however many it has. */
	if (io->open == OPEN_MAX && !io->has_completions)
		forget_all(io);
	if (feed_is_full(feed, io->open, "requests"))
		return;

	struct in_flight *request = NEW(struct in_flight);

	*request = (struct in_flight){ .issued = event->time,
				       .sectors_left = block->nr_sector,
				       .keys = {
					       [DEV] = key_text(device_name(io, block->dev)),
					       [OP] = key_text(operations[block_op_of(block)]),
					       [SIZE_BYTES] =
						       bytes ? 1ULL << (63 - __builtin_clzll(bytes))
							     : 0,
					       [PID] = key_pid(event->pid),
					       [COMM] = key_text(block->comm
									 ?: task_name(io->context,
										      KEY_BIT(COMM),
										      event)),
				       } };
	feed_point(feed, REQUESTS, request->keys, event->time, 1);
	feed_point(feed, BYTES, request->keys, event->time, bytes);
	enqueue(map_insert(&io->queues, PLACE(block, block->sector)), request);
	io->open++;
}

static struct in_flight *find_completed(struct io *io, struct queue *queue,
					const struct event *event)
{
	const struct block_request *block = EVENT_FIELDS(block_request, event);
	struct in_flight *previous = NULL;

	/* One whose completion was lost must not take that of a later request for the same place.
	 */
	while (queue->count > 1 && gaps_overlap(&io->gaps, queue->first->issued, event->time)) {
		free(dequeue(io, queue, NULL));
		io->open--;
		io->across_gap++;
	}
	for (size_t i = 0; i < MIN(queue->count, SEARCH_MAX); i++) {
		struct in_flight *request = previous ? previous->next : queue->first;

		if (request->sectors_left == block->nr_sector)
			return dequeue(io, queue, previous);
		previous = request;
	}
	return dequeue(io, queue, NULL);
}

static void on_complete(void *state, const struct event *event)
{
	struct io *io = state;
	const struct block_request *block = EVENT_FIELDS(block_request, event);
	struct queue *queue = map_find(&io->queues, PLACE(block, block->sector));
	uint32_t done = block->nr_sector;

	io->has_completions = true;
	if (!queue) {
		/* A write in a flush sequence completes once more, with no sectors. */
		io->unissued += done || block_op_of(block) == BLOCK_FLUSH;
		return;
	}

	SCOPED(free) struct in_flight *request = find_completed(io, queue, event);

	if (done < request->sectors_left) {
		request->sectors_left -= done;
		enqueue(map_insert(&io->queues, PLACE(block, block->sector + done)), TAKE(request));
		return;
	}
	io->open--;
	if (gaps_overlap(&io->gaps, request->issued, event->time))
		io->across_gap++;
	else
		feed_stretch(io->context->feed, SERVICE, request->keys, request->issued,
			     event->time);
}

/* A requeue may also come before the first issue, and then changes nothing. */
static void on_requeue(void *state, const struct event *event)
{
	struct io *io = state;
	const struct block_request *block = EVENT_FIELDS(block_request, event);
	struct queue *queue = map_find(&io->queues, PLACE(block, block->sector));

	if (!queue)
		return;
	queue->requeued = MIN(queue->requeued + 1, queue->count);
	queue->requeued_at = event->time;
}

static void io_finish(void *state)
{
	struct io *io = state;

	if (!io->has_completions)
		feed_unavailable(io->context->feed, SERVICE);
	else if (feed_takes(io->context->feed, SERVICE))
		warn_of_dropped(
			io->context,
			(const struct dropped_count[]){
				{ io->across_gap, "service time", "across a gap" },
				{ io->open + io->forgotten, "service time", "with no completion" },
				{ io->unissued, "completion", "with no issue" },
				{ 0 } });
}

static void io_start(void *state, const struct context *context)
{
	struct io *io = state;

	io->context = context;
	map_init(&io->queues, 2, sizeof(struct queue));
	map_init(&io->device_names, 1, sizeof(const char *));
}

static void io_release(void *state)
{
	struct io *io = state;

	forget_all(io);
	map_deinit(&io->queues);
	map_deinit(&io->device_names);
}

static const struct subscription io_events[] = {
	{ &block_rq_issue, on_issue },
	{ &block_rq_requeue, on_requeue },
	{ &block_rq_complete, on_complete },
	{ NOTE_GAPS(io, gaps) },
	{ NULL },
};

/* clang-format off */
static const struct section_layout io_section = {
	.title = "Block I/O",
	.rank = 50,
	.charts = {
		{ "Block I/O issued", CHART_STACK, QUANTITY_BYTES, "bytes", { "dev", "op" },
		  "kinds of request" },
		{ "Longest block request", CHART_PEAKS, QUANTITY_NS, "service_max", { "dev", "op" },
		  "kinds of request" },
	},
	.lists = {
		{ "Longest block requests", { LIST_WORST("dev,op,pid,comm", "service") },
		  { "Longest block request", "{op} on {dev}, by {comm}", "duration" }, .chart = 1 },
		{ "Block I/O by device", { LIST_TOTAL("dev,op", NULL) } },
	},
};
/* clang-format on */

static const struct metric io_metrics[] = {
	{ "io.bytes", "bytes", DIMENSION_THROUGHPUT, 10000, METRIC_SUM | METRIC_VITAL,
	  "the data in a device's requests of one kind" },
	/* With a query of its own, it does not give io.bytes a row of 0 for every flush. */
	{ "io.requests", "requests", DIMENSION_RATE, 5 * ONE_PER_S, METRIC_SUM,
	  "how many of them are issued", .by = "dev,op" },
	{ "io.service_mean", "service_mean", DIMENSION_TIME, 10 * NS_PER_US,
	  METRIC_GATED | METRIC_VITAL, "their mean time from issue to completion",
	  .part = "io.service" },
	{ NULL },
};

const struct analysis io_analysis = {
	.name = "io",
	.summary = "block requests, bytes and service time",
	.examples = { { "--histogram bytes --by comm --format table",
			"request sizes for each process" },
		      { "--total --values requests,service_mean,service_p99",
			"service times for each disk" } },
	.keys = io_keys,
	.measures = io_measures,
	.default_keys = "dev,op",
	.default_values = "requests,bytes,service,service_max",
	.wide_key = "op",
	.section = &io_section,
	.metrics = &(const struct metric_set){ .rank = 60, .by = "dev,op", .metrics = io_metrics },
	.events = io_events,
	.needs = { ANY_OF(&block_rq_issue) },
	.naming_keys = KEY_BIT(COMM),
	.state_size = sizeof(struct io),
	.start = io_start,
	.finish = io_finish,
	.release = io_release,
};
