#include "analyzer/engine/workers.h"

#include "util/cache.h"
#include "util/relay.h"

#define BLOCK_EVENTS 1024
/* That is 2 MiB of events, or a few milliseconds of work. */
#define BLOCKS 32

struct event_block {
	struct event events[BLOCK_EVENTS];
	/* A worker picks its events from these, and so loads no others into its core's cache. */
	uint8_t types[BLOCK_EVENTS];
	size_t count;
	char filler[sizeof(struct event) -
		    sizeof(size_t)]; /* keeps the next block's events aligned */
};

static void subscribe_shared(struct worker *worker, const struct subscription *list, void *state)
{
	SCOPED(free) struct subscribed_events events = { 0 };

	subscriptions_flatten(list, ALL_KEYS, &events);
	dispatcher_subscribe(&worker->dispatcher, &events, state);
}

/* The shared trackers subscribe first, so they get each event before the jobs do. */
static void worker_init(struct worker *worker, const struct context *context,
			struct shared_needs needs)
{
	worker->dispatcher.tracepoints = &context->recording->tracepoints;
	task_names_init(&worker->tasks, context->recording);
	if (needs.names)
		subscribe_shared(worker, task_names_events, &worker->tasks);
	processes_init(&worker->processes, context->recording, needs.hindsight);
	if (needs.tgids)
		subscribe_shared(worker, process_events, &worker->processes);
	current_stack_init(&worker->stack, context->settings, context->recording);
	if (needs.stack)
		subscribe_shared(worker, current_stack_events, &worker->stack);
}

/* Neighbouring jobs stay together, so the earlier of two workers has the earlier jobs. */
static struct worker *worker_of(const struct workers *workers, size_t job)
{
	return &workers->at[job * workers->count / workers->job_count];
}

void workers_init(struct workers *workers, struct job *jobs, size_t count,
		  struct shared_needs needs, struct dispatcher *early)
{
	const struct context *context = &jobs->context;
	unsigned int threads = context->settings->threads;
	/* Workers may share only what stays the same during a pass. */
	bool must_be_one = needs.tgids || context->recording->learns_tasks_while_read;

	workers->jobs = jobs;
	workers->job_count = count;
	/* Jobs differ much in their work, and the scheduler can even out only a surplus of threads.
	 */
	workers->count = must_be_one || threads == 1 ? 1 : MIN(count, threads + 1);
	workers->at = xcalloc(workers->count, sizeof(*workers->at));
	for (size_t i = 0; i < workers->count; i++)
		worker_init(&workers->at[i], context, needs);
	for (size_t i = 0; i < count; i++) {
		struct worker *worker = worker_of(workers, i);

		jobs[i].context.tasks = &worker->tasks;
		jobs[i].context.stack = &worker->stack;
		job_subscribe(&jobs[i], &worker->dispatcher, early);
	}
}

void workers_deinit(struct workers *workers)
{
	for (struct worker *worker = workers->at; worker && worker < workers->at + workers->count;
	     worker++) {
		dispatcher_scope_end(&worker->dispatcher);
		task_names_deinit(&worker->tasks);
		current_stack_deinit(&worker->stack);
		processes_deinit(&worker->processes);
	}
	free(workers->at);
}

void workers_request(const struct workers *workers, struct request *request)
{
	request->needs_only_last_switches = true;
	for (size_t i = 0; i < workers->count; i++) {
		const struct dispatcher *dispatcher = &workers->at[i].dispatcher;

		type_set_unite(&request->wanted, &dispatcher->wanted);
		request->needs_only_last_switches &= !dispatcher_needs_every_switch(dispatcher);
	}
}

static void read_block(void *context, size_t number, const void *data)
{
	struct workers *workers = context;
	struct worker *worker = &workers->at[number];
	const struct event_block *block = data;
	uint16_t wanted[BLOCK_EVENTS];
	size_t count = 0;

	if (worker->failure)
		return;
	/* Listed with no branch, because a processor cannot guess which events are wanted. */
	for (size_t i = 0; i < block->count; i++) {
		wanted[count] = i;
		count += worker->dispatcher.listeners[block->types[i]].count != 0;
	}
	for (size_t i = 0; i < count; i++) {
		fetch_to_read(&block->events[wanted[MIN(i + 8, count - 1)]], 0);
		dispatch(&worker->dispatcher, &block->events[wanted[i]]);
		if (worker->failure) {
			worker->events_seen += wanted[i];
			workers->has_failed = true;
			return;
		}
	}
	worker->events_seen += block->count;
}

void workers_begin(struct workers *workers)
{
	for (size_t i = 0; i < workers->job_count; i++)
		feed_send_failures(&workers->jobs[i].feed, &worker_of(workers, i)->failure);
	if (workers->count == 1)
		return;
	workers->relay = relay_create(&(struct relay_plan){
		workers, workers->count, BLOCKS, sizeof(struct event_block), read_block });
	workers->block = relay_block(workers->relay);
}

bool workers_take(struct workers *workers, const struct event *events, size_t count)
{
	const struct event *event = events, *end = events + count;

	if (!workers->relay) {
		for (; event < end && !workers->at->failure; event++)
			dispatch(&workers->at->dispatcher, event);
		return !workers->at->failure;
	}
	for (struct event_block *block = workers->block; event < end; event++) {
		size_t index = block->count++;

		fetch_to_write(&block->events[index], 16 * sizeof(*event));
		block->events[index] = *event;
		block->types[index] = event->type;
		if (index + 1 < BLOCK_EVENTS)
			continue;
		relay_send(workers->relay);
		block = workers->block = relay_block(workers->relay);
		block->count = 0;
		if (workers->has_failed)
			return false;
	}
	return true;
}

void workers_end(struct workers *workers, struct error **failure)
{
	struct worker *first = NULL;

	if (workers->relay) {
		relay_send(workers->relay);
		relay_destroy(TAKE(workers->relay));
	}
	/* One worker would have stopped at the earliest event, and there at the earliest job. */
	for (struct worker *worker = workers->at; worker < workers->at + workers->count; worker++) {
		if (worker->failure && (!first || worker->events_seen < first->events_seen))
			first = worker;
	}
	if (first && !*failure)
		*failure = TAKE(first->failure);
	for (size_t i = 0; i < workers->count; i++)
		error_destroy(TAKE(workers->at[i].failure));
	for (size_t i = 0; i < workers->job_count; i++)
		feed_send_failures(&workers->jobs[i].feed, failure);
}
