/* Block I/O: requests, their sizes, and the time from issue to completion. */

#include "analyzer/machine/cgroups.h"
#include "analyzer/machine/gaps.h"
#include "analyzer/machine/suspends.h"
#include "analyzer/machine/task_names.h"
#include "analyzer/tally/dropped_counts.h"
#include "analyzer/tally/feed.h"
#include "formats/events/block.h"

enum {
	DEV,
	OP,
	SIZE_BYTES,
	PID,
	COMM,
	TGID,
	CGROUP,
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
/* A zone's size is a power of two, and is taken to be at most 16 GiB. */
#define ZONE_SECTOR_BITS_MAX 25
/* How many requests with no named operation wait for a sign that their device is zoned. */
#define UNNAMED_MAX 1024
#define NOT_TIMED (-1)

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
	TGID_KEY(TGID),
	CGROUP_KEY(CGROUP),
	{ NULL },
};

static const struct measure io_measures[] = {
	[REQUESTS] = { "requests", MEASURE_POINT, "requests, at their first issue" },
	[BYTES] = { "bytes", MEASURE_POINT, "their size", .has_sizes = true },
	[SERVICE] = { "service", MEASURE_STRETCH,
		      "time from the first issue to the last completion" },
	{ NULL },
};

/* Starts zeroed. */
struct requests {
	struct in_flight *first, *last;
	size_t count;
};

struct in_flight {
	struct in_flight *next;
	int64_t issued, completed; /* the latter is NOT_TIMED until it is known */
	int64_t bytes;
	uint32_t dev, sectors_left;
	bool is_command; /* it was issued with no sectors, and completes all at once */
	bool may_append; /* it has sectors, and the kernel gives its operation no name */
	/*
	 * Earlier requests of its place and size that were given a completion while this one was in
	 * flight. Only if this one gets its own too is it sure that no completion was missing.
	 */
	struct requests unconfirmed;
	key_value keys[KEYS];
};

/* Requests have no id, so those of one place and size complete in the order of their issue. */
struct queue {
	struct requests requests;
	size_t requeued;
	int64_t requeued_at;
};

struct device {
	const char *name;
	bool is_zoned; /* a request has completed elsewhere than where it was issued */
	struct requests unnamed; /* finished ones that are appends if the device turns out zoned */
};

struct io {
	const struct context *context;
	struct map queues, devices;
	struct gaps gaps;
	struct suspends suspends;
	size_t open, unconfirmed;
	bool has_completions;
	uint64_t across_gap, across_suspend, unissued, uncompleted, ambiguous;
};

/*
 * A flush or a passthrough command is issued with no sectors, and may name another sector at its
 * end. So all of one operation share a place.
 */
#define NO_SECTOR UINT64_MAX
#define PLACE(block, sector)                                      \
	MAP_KEY((uint64_t)(block)->dev << 8 | block_op_of(block), \
		(block)->nr_sector ? (sector) : NO_SECTOR)

static void append(struct requests *list, struct in_flight *request)
{
	request->next = NULL;
	*(list->count++ ? &list->last->next : &list->first) = request;
	list->last = request;
}

/* Takes the request after PREVIOUS, or else the first. */
static struct in_flight *take(struct requests *list, struct in_flight *previous)
{
	struct in_flight **link = previous ? &previous->next : &list->first, *request = *link;

	*link = request->next;
	if (list->last == request)
		list->last = previous;
	list->count--;
	return request;
}

/* Moves all of FROM to the end of LIST. */
static void append_all(struct requests *list, struct requests *from)
{
	if (!from->count)
		return;
	*(list->last ? &list->last->next : &list->first) = from->first;
	list->last = from->last;
	list->count += from->count;
	*from = (struct requests){ 0 };
}

static void free_requests(struct requests *list)
{
	while (list->count) {
		SCOPED(free) struct in_flight *request = take(list, NULL);

		append_all(list, &request->unconfirmed);
	}
}

static struct device *find_device(struct io *io, uint32_t dev)
{
	struct device *device = map_insert(&io->devices, MAP_KEY(dev));

	if (!device->name)
		device->name = block_device_name(io->context->recording->names, dev);
	return device;
}

/* Feeds REQUEST, and frees it. */
static void feed_request(struct io *io, struct in_flight *request, bool is_append)
{
	struct feed *feed = io->context->feed;

	if (is_append)
		request->keys[OP] = key_text(operations[BLOCK_WRITE]);
	feed_point(feed, REQUESTS, request->keys, request->issued, 1);
	feed_point(feed, BYTES, request->keys, request->issued, request->bytes);
	if (request->completed != NOT_TIMED)
		feed_stretch(feed, SERVICE, request->keys, request->issued, request->completed);
	free(request);
}

static void feed_unnamed(struct io *io, struct device *device, size_t keep)
{
	while (device->unnamed.count > keep)
		feed_request(io, take(&device->unnamed, NULL), device->is_zoned);
}

/* Takes over REQUEST, of which no later event will tell more. */
static void settle(struct io *io, struct in_flight *request)
{
	if (!request->may_append) {
		feed_request(io, request, false);
		return;
	}

	struct device *device = find_device(io, request->dev);

	append(&device->unnamed, request);
	feed_unnamed(io, device, device->is_zoned ? 0 : UNNAMED_MAX);
}

static void settle_unconfirmed(struct io *io, struct requests *list, bool are_right)
{
	io->unconfirmed -= list->count;
	io->ambiguous += are_right ? 0 : list->count;
	while (list->count) {
		struct in_flight *request = take(list, NULL);

		if (!are_right)
			request->completed = NOT_TIMED;
		settle(io, request);
	}
}

/* Ends REQUEST with no service time, and counts it in LEFT_OUT. */
static void give_up(struct io *io, struct in_flight *request, uint64_t *left_out)
{
	++*left_out;
	io->open--;
	settle_unconfirmed(io, &request->unconfirmed, false);
	settle(io, request);
}

static void give_up_all(struct io *io)
{
	MAP_EACH(struct queue, queue, &io->queues) {
		while (queue->requests.count)
			give_up(io, take(&queue->requests, NULL), &io->uncompleted);
	}
	map_clear(&io->queues);
}

static void on_issue(void *state, const struct event *event)
{
	struct io *io = state;
	const struct block_request *block = EVENT_FIELDS(block_request, event);
	struct queue *queue = map_find(&io->queues, PLACE(block, block->sector));
	enum block_op op = block_op_of(block);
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
		give_up_all(io);
	if (feed_is_full(io->context->feed, io->open, "requests"))
		return;

	struct in_flight *request = NEW(struct in_flight);

	*request = (struct in_flight){
		.issued = event->time,
		.completed = NOT_TIMED,
		.bytes = bytes,
		.dev = block->dev,
		.sectors_left = bytes / SECTOR_SIZE,
		.is_command = !block->nr_sector,
		.may_append = op == BLOCK_OTHER && block->nr_sector,
		.keys = {
			[DEV] = key_text(find_device(io, block->dev)->name),
			[OP] = key_text(operations[op == BLOCK_APPEND ? BLOCK_WRITE : op]),
			[SIZE_BYTES] = bytes ? 1ULL << (63 - __builtin_clzll(bytes)) : 0,
			[PID] = key_pid(event->pid),
			[TGID] = task_tgid(io->context, TGID, event->pid),
			[CGROUP] = task_cgroup(io->context, CGROUP, event->pid, event->time, NULL),
			[COMM] = key_text(block->comm ?: task_name(io->context, KEY_BIT(COMM), event)),
		},
	};
	queue = map_insert(&io->queues, PLACE(block, block->sector));
	append(&queue->requests, request);
	io->open++;
}

/* If REQUEST cannot be timed until NOW, returns the count of those left out like it. */
static uint64_t *interruption(struct io *io, const struct in_flight *request, int64_t now)
{
	if (gaps_overlap(&io->gaps, request->issued, now))
		return &io->across_gap;
	return suspends_overlap(&io->suspends, request->issued, now) ? &io->across_suspend : NULL;
}

/* The first request in QUEUE that has SECTORS left, or NULL. Sets *PREVIOUS to the one before. */
static struct in_flight *find_size(const struct queue *queue, uint32_t sectors,
				   struct in_flight **previous)
{
	struct in_flight *request = queue->requests.first;

	*previous = NULL;
	for (size_t i = 0; i < MIN(queue->requests.count, SEARCH_MAX); i++) {
		if (request->sectors_left == sectors)
			return request;
		*previous = request;
		request = request->next;
	}
	*previous = NULL;
	return NULL;
}

/*
 * A passthrough command completes with its bytes as sectors. Its sector is then all ones, which is
 * NO_SECTOR unless sectors have 32 bits, or on old kernels 0.
 */
static struct queue *find_commands(struct io *io, const struct block_request *block)
{
	bool has_no_place = !block->sector || block->sector == UINT32_MAX;

	return has_no_place ? map_find(&io->queues, PLACE(block, NO_SECTOR)) : NULL;
}

/* An append is issued at its zone's start, and completes at the sector that it was given. */
static struct queue *find_queue(struct io *io, const struct block_request *block)
{
	struct queue *in_place =
		map_find(&io->queues, PLACE(block, block->sector)) ?: find_commands(io, block);
	enum block_op op = block_op_of(block);

	if (in_place || !block->nr_sector || (op != BLOCK_APPEND && op != BLOCK_OTHER))
		return in_place;
	for (unsigned int bits = 1; bits <= ZONE_SECTOR_BITS_MAX; bits++) {
		struct queue *zone =
			map_find(&io->queues, PLACE(block, block->sector >> bits << bits));
		struct in_flight *previous;

		if (zone && find_size(zone, block->nr_sector, &previous)) {
			find_device(io, block->dev)->is_zoned = true;
			return zone;
		}
	}
	return NULL;
}

/* Takes the request that EVENT completes, wholly or in part, out of QUEUE. May return NULL. */
static struct in_flight *take_completed(struct io *io, struct queue *queue,
					const struct event *event)
{
	struct requests *requests = &queue->requests;
	uint32_t done = EVENT_FIELDS(block_request, event)->nr_sector;
	struct in_flight *previous;

	/* One whose completion was lost must not take that of a later request for the same place.
	 */
	while (requests->count > 1) {
		uint64_t *left_out = interruption(io, requests->first, event->time);

		if (!left_out)
			break;
		give_up(io, take(requests, NULL), left_out);
	}
	if (find_size(queue, done, &previous) || requests->first->sectors_left > done)
		return take(requests, previous);
	return NULL;
}

/* TWIN, which may be NULL, is the next request in flight that has REQUEST's place and size. */
static void complete(struct io *io, struct in_flight *request, struct in_flight *twin, int64_t time)
{
	uint64_t *left_out = interruption(io, request, time);

	if (left_out == &io->across_gap)
		feed_unfinished(io->context->feed, SERVICE, request->keys, request->issued, time);
	if (left_out) {
		give_up(io, request, left_out);
		return;
	}
	io->open--;
	request->completed = time;
	if (!twin) {
		settle_unconfirmed(io, &request->unconfirmed, true);
		settle(io, request);
		return;
	}
	append_all(&twin->unconfirmed, &request->unconfirmed);
	append(&twin->unconfirmed, request);
	if (++io->unconfirmed > OPEN_MAX)
		settle_unconfirmed(io, &twin->unconfirmed, false);
}

static void on_complete(void *state, const struct event *event)
{
	struct io *io = state;
	const struct block_request *block = EVENT_FIELDS(block_request, event);
	struct queue *queue = find_queue(io, block);
	struct in_flight *request = queue ? take_completed(io, queue, event) : NULL;
	uint32_t done = block->nr_sector;

	io->has_completions = true;
	if (!request) {
		/* A write in a flush sequence completes once more, with no sectors. */
		io->unissued += done || block_op_of(block) == BLOCK_FLUSH;
		return;
	}

	struct in_flight *previous, *twin = find_size(queue, done, &previous);

	queue->requeued = MIN(queue->requeued, queue->requests.count);
	if (!queue->requests.count)
		map_remove(&io->queues, queue);
	if (done == request->sectors_left || request->is_command) {
		complete(io, request, twin, event->time);
		return;
	}
	request->sectors_left -= done;
	queue = map_insert(&io->queues, PLACE(block, block->sector + done));
	append(&queue->requests, request);
}

/* A requeue may also come before the first issue, and then changes nothing. */
static void on_requeue(void *state, const struct event *event)
{
	struct io *io = state;
	const struct block_request *block = EVENT_FIELDS(block_request, event);
	struct queue *queue = map_find(&io->queues, PLACE(block, block->sector));

	if (!queue)
		return;
	queue->requeued = MIN(queue->requeued + 1, queue->requests.count);
	queue->requeued_at = event->time;
}

/*
 * Feeds the requests that never completed. One with unconfirmed requests is skipped, since its
 * completion may have been taken for theirs.
 */
static void feed_in_flight(struct io *io, int64_t last)
{
	MAP_EACH(struct queue, queue, &io->queues) {
		struct in_flight *request = queue->requests.first;

		for (size_t i = 0; i < queue->requests.count; i++, request = request->next) {
			if (!request->unconfirmed.count &&
			    !suspends_overlap(&io->suspends, request->issued, last))
				feed_unended(io->context->feed, SERVICE, request->keys,
					     request->issued, last);
		}
	}
}

static void io_finish(void *state)
{
	struct io *io = state;

	if (io->has_completions)
		feed_in_flight(io, io->context->recording->found.last);
	give_up_all(io);
	MAP_EACH(struct device, device, &io->devices)
		feed_unnamed(io, device, 0);
	if (!io->has_completions)
		feed_unavailable(io->context->feed, SERVICE);
	else if (feed_takes(io->context->feed, SERVICE))
		warn_of_dropped(io->context,
				(const struct dropped_count[]){
					{ io->across_gap, "service time", "across a gap" },
					{ io->across_suspend, "service time", "across a suspend" },
					{ io->uncompleted, "service time", "with no completion" },
					{ io->ambiguous, "service time",
					  "that may end with another request's completion" },
					{ io->unissued, "completion", "with no issue" },
					{ 0 } });
}

static void io_start(void *state, const struct context *context)
{
	struct io *io = state;

	io->context = context;
	map_init(&io->queues, 2, sizeof(struct queue));
	map_init(&io->devices, 1, sizeof(struct device));
}

static void io_release(void *state)
{
	struct io *io = state;

	MAP_EACH(struct queue, queue, &io->queues)
		free_requests(&queue->requests);
	MAP_EACH(struct device, device, &io->devices)
		free_requests(&device->unnamed);
	map_deinit(&io->queues);
	map_deinit(&io->devices);
}

static const struct subscription io_events[] = {
	{ &block_rq_issue, on_issue },	     { &block_rq_requeue, on_requeue },
	{ &block_rq_complete, on_complete }, { NOTE_GAPS(io, gaps) },
	{ NOTE_SUSPENDS(io, suspends) },     { NULL },
};

/* clang-format off */
static const struct section_layout io_section = {
	.title = "Block I/O",
	.rank = 50,
	.charts = {
		{ "Block I/O issued", CHART_STACK, QUANTITY_BYTES, "bytes", { "dev", "op" },
		  "kinds of request", .is_detail = true },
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
	  "the data in a device's requests of one kind", .phrase = "the throughput of {}" },
	/* With a query of its own, it does not give io.bytes a row of 0 for every flush. */
	{ "io.requests", "requests", DIMENSION_RATE, 5 * ONE_PER_S, METRIC_SUM,
	  "how often a device gets requests of one kind", .by = "dev,op",
	  .phrase = "the rate of {} requests" },
	{ "io.service_mean", "service_mean", DIMENSION_TIME, 10 * NS_PER_US,
	  METRIC_GATED | METRIC_VITAL, "a request's mean time from issue to completion",
	  .stretch = "request", .part = "io.service", .part_event = &block_rq_complete },
	{ "io.service_max", "service_max", DIMENSION_TIME, 10 * NS_PER_US, 0,
	  "a request's longest time from issue to completion", .stretch = "request",
	  .part = "io.service", .part_event = &block_rq_complete },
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
