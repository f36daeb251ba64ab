#include "analyzer/engine/workers.h"

#include "util/cache.h"
#include "util/relay.h"

#define BLOCK_ITEMS 1024
/* That is a few milliseconds of work. */
#define BLOCKS 32

/* Events and slices, in the order in which the machine's thread had them. */
struct item_block {
	struct event events[BLOCK_ITEMS];
	struct slice slices[BLOCK_ITEMS];
	/* A worker picks its items from these, and so loads no others into its core's cache. */
	struct item {
		uint16_t type; /* an event's, or TYPES_MAX more than a slice's kind */
		uint16_t place; /* among the events or the slices */
	} items[BLOCK_ITEMS];
	size_t event_count, slice_count;
	/* So that each block's events lie in the cache lines as the first's do. */
	char padding[sizeof(struct event) - 2 * sizeof(size_t)];
};

static void read_block(void *context, size_t number, const void *data)
{
	struct workers *workers = context;
	struct worker *worker = &workers->at[number + 1];
	const struct item_block *block = data;
	size_t count = 0, total = block->event_count + block->slice_count;
	uint16_t wanted[BLOCK_ITEMS];
	bool wants[TYPES_MAX + SLICE_KINDS];

	if (worker->failure)
		return;
	for (size_t type = 0; type < COUNT_OF(wants); type++)
		wants[type] = type < TYPES_MAX ? worker->dispatcher.listeners[type].count
					       : is_watched(&worker->watchers, type - TYPES_MAX);
	/* Listed with no branch, because a processor cannot guess which items are wanted. */
	for (size_t i = 0; i < total; i++) {
		wanted[count] = i;
		count += wants[block->items[i].type];
	}
	for (size_t i = 0; i < count; i++) {
		struct item item = block->items[wanted[i]];
		struct item ahead = block->items[wanted[MIN(i + 8, count - 1)]];
		const void *next = ahead.type < TYPES_MAX
					   ? (const void *)&block->events[ahead.place]
					   : &block->slices[ahead.place];

		fetch_to_read(next, 0);
		fetch_to_read(next, sizeof(struct event) - 1);
		if (item.type < TYPES_MAX)
			dispatch(&worker->dispatcher, &block->events[item.place]);
		else
			hand_out(&worker->watchers, &block->slices[item.place]);
		if (worker->failure) {
			worker->items_seen += wanted[i];
			workers->has_failed = true;
			return;
		}
	}
	worker->items_seen += total;
}

/* Nothing is copied after a failure on this thread, so one on another thread is the earlier. */
static inline void add_item(struct workers *workers, struct item item, size_t *count)
{
	struct item_block *block = workers->block;
	size_t index = block->event_count + block->slice_count;

	if (workers->at->failure)
		return;
	fetch_to_write(&block->items[index], 32 * sizeof(item));
	block->items[index] = item;
	++*count;
	if (index + 1 < BLOCK_ITEMS)
		return;
	relay_send(workers->relay);
	workers->block = relay_block(workers->relay);
	workers->block->event_count = workers->block->slice_count = 0;
}

static void copy_event(void *state, const struct event *event)
{
	struct workers *workers = state;
	struct item_block *block = workers->block;
	struct event *copy = &block->events[block->event_count];

	fetch_to_write(copy, 16 * sizeof(*copy));
	*copy = *event;
	if (type_set_has(&workers->named, event->type))
		copy->comm = task_names_find(&workers->machine->names, event);
	add_item(workers, (struct item){ event->type, block->event_count }, &block->event_count);
}

static void copy_slice(void *state, const struct slice *slice)
{
	struct workers *workers = state;
	struct item_block *block = workers->block;

	if (!workers->relay) {
		for (size_t i = 1; i < workers->count; i++)
			hand_out(&workers->at[i].watchers, slice);
		return;
	}

	struct slice *copy = &block->slices[block->slice_count];

	fetch_all_to_write(copy, 12 * sizeof(*copy), sizeof(*copy));
	*copy = *slice;
	add_item(workers, (struct item){ TYPES_MAX + slice->kind, block->slice_count },
		 &block->slice_count);
}

static void subscribe_copying(struct workers *workers)
{
	struct dispatcher *dispatcher = &workers->at->dispatcher;
	struct type_set wanted = { 0 };

	for (size_t i = 1; i < workers->count; i++)
		type_set_unite(&wanted, &workers->at[i].dispatcher.wanted);
	for (unsigned int type = 0; type < dispatcher->tracepoints->count; type++) {
		if (type_set_has(&wanted, type))
			dispatcher_listen(dispatcher, dispatcher->tracepoints->at[type],
					  (struct listener){ copy_event, workers });
	}
	for (size_t kind = 0; kind < SLICE_KINDS; kind++) {
		bool is_wanted = false;

		for (size_t i = 1; i < workers->count; i++)
			is_wanted |= is_watched(&workers->at[i].watchers, kind);
		if (is_wanted)
			watchers_add(&workers->machine->watchers,
				     (struct watcher){ copy_slice, workers, kind });
	}
}

static void subscribe_list(const struct subscription *list, void *state,
			   struct dispatcher *dispatcher, struct machine *machine)
{
	SCOPED(free) struct subscribed_events events = { 0 };
	SCOPED(free) struct subscribed_slices slices = { 0 };

	subscriptions_flatten(list, ALL_KEYS, &events);
	dispatcher_subscribe(dispatcher, &events, state);
	subscriptions_find_slices(list, ALL_KEYS, state, &slices, &machine->kept);
	VECTOR_EACH(watcher, &slices)
		watchers_add(&machine->watchers, *watcher);
}

static void subscribe_machine(struct workers *workers, bool late_parts)
{
	struct machine *machine = workers->machine;

	for (const struct machine_part *part = machine_parts; part->events; part++) {
		if (part->is_late == late_parts && machine_parts_have(&machine->kept, part->events))
			subscribe_list(part->events, (char *)machine + part->offset,
				       &workers->at->dispatcher, machine);
	}
}

static void subscribe_job(struct workers *workers, struct job *job, size_t number,
			  struct dispatcher *early)
{
	struct worker *worker = &workers->at[number];
	struct machine *machine = workers->machine;

	job->worker = number;
	job->context.stack = &worker->stacks.current;
	job->context.names = number ? NULL : &machine->names;
	job_subscribe(job, &worker->dispatcher, number ? &worker->watchers : &machine->watchers,
		      early);
	VECTOR_EACH(event, &job->events) {
		if (number && event->on_event && event->tracepoint != GAPS &&
		    job->context.used_keys & job->feed.analysis->naming_keys)
			type_set_add(&workers->named,
				     tracepoints_type(early->tracepoints, event->tracepoint));
	}
}

void workers_init(struct workers *workers, struct machine *machine, struct job *jobs, size_t count,
		  struct dispatcher *early)
{
	const struct context *context = &jobs->context;
	unsigned int threads = context->settings->threads;
	size_t movable = 0, moved = 0;
	bool needs_stack = machine->kept.want_stacks;

	for (struct job *job = jobs; job < jobs + count; job++) {
		movable += !job->slices.is_live;
		needs_stack |= keys_stack_needs(job->feed.analysis, job->context.used_keys) != 0;
	}

	/* Jobs differ much in their work, and the scheduler can even out only a surplus of threads.
	 */
	size_t others = threads == 1 || count == 1 ? 0 : MIN(movable, threads);

	*workers = (struct workers){ xcalloc(others + 1, sizeof(struct worker)), others + 1,
				     machine, jobs, count };
	for (struct worker *worker = workers->at; worker <= workers->at + others; worker++) {
		worker->dispatcher.tracepoints = &context->recording->tracepoints;
		stack_tracker_init(&worker->stacks, context->settings, context->recording);
		if (needs_stack)
			subscribe_list(stack_tracker_events, &worker->stacks, &worker->dispatcher,
				       machine);
	}
	subscribe_machine(workers, false);
	for (struct job *job = jobs; job < jobs + count; job++) {
		if (job->slices.is_live)
			subscribe_job(workers, job, 0, early);
	}
	/* Neighbouring jobs stay together, so the earlier of two workers has the earlier jobs. */
	for (struct job *job = jobs; job < jobs + count; job++) {
		if (!job->slices.is_live)
			subscribe_job(workers, job, others ? 1 + moved++ * others / movable : 0,
				      early);
	}
	subscribe_copying(workers);
	subscribe_machine(workers, true);
}

void workers_deinit(struct workers *workers)
{
	for (size_t i = 0; i < workers->count; i++) {
		dispatcher_scope_end(&workers->at[i].dispatcher);
		watchers_deinit(&workers->at[i].watchers);
		stack_tracker_deinit(&workers->at[i].stacks);
	}
	free(workers->at);
}

void workers_begin(struct workers *workers)
{
	for (struct job *job = workers->jobs; job < workers->jobs + workers->job_count; job++)
		feed_send_failures(&job->feed, &workers->at[job->worker].failure);
	workers->machine->feed.failure = &workers->at->failure;
	if (workers->count == 1)
		return;
	workers->relay = relay_create(&(struct relay_plan){
		workers, workers->count - 1, BLOCKS, sizeof(struct item_block), read_block });
	workers->block = relay_block(workers->relay);
}

bool workers_take(struct workers *workers, const struct event *events, size_t count)
{
	struct worker *first = workers->at;

	for (const struct event *event = events; event < events + count && !first->failure; event++)
		dispatch(&first->dispatcher, event);
	return !first->failure && !workers->has_failed;
}

void workers_end(struct workers *workers, struct error **failure)
{
	struct worker *first = workers->at;

	if (workers->relay) {
		relay_send(workers->relay);
		relay_destroy(TAKE(workers->relay));
	}
	/* One thread would have stopped at the earliest item, and there at the earliest job. */
	first->items_seen = UINT64_MAX;
	for (struct worker *worker = first; worker < workers->at + workers->count; worker++) {
		if (worker->failure && worker->items_seen < first->items_seen)
			first = worker;
	}
	if (!*failure)
		*failure = TAKE(first->failure);
	for (size_t i = 0; i < workers->count; i++)
		error_destroy(TAKE(workers->at[i].failure));
	for (size_t i = 0; i < workers->job_count; i++)
		feed_send_failures(&workers->jobs[i].feed, failure);
	workers->machine->feed.failure = failure;
}
