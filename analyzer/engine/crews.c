#include "analyzer/engine/crews.h"

#include "util/cache.h"
#include "util/relay.h"

#define BLOCK_EVENTS 1024
/* That is 2 MiB of events, or a few milliseconds of work. */
#define BLOCKS 32

struct event_block {
	struct event events[BLOCK_EVENTS];
	/* A crew picks its events from these, and so loads no others into its core's cache. */
	uint8_t types[BLOCK_EVENTS];
	size_t count;
	char filler[sizeof(struct event) -
		    sizeof(size_t)]; /* keeps the next block's events aligned */
};

static void subscribe_shared(struct crew *crew, const struct subscription *list, void *state)
{
	SCOPED(free) struct subscribed_events events = { 0 };

	subscriptions_flatten(list, ALL_KEYS, &events);
	dispatcher_subscribe(&crew->dispatcher, &events, state);
}

/* The shared trackers subscribe first, so they get each event before the jobs do. */
static void crew_init(struct crew *crew, const struct context *context, struct shared_needs needs)
{
	crew->dispatcher.tracepoints = &context->recording->tracepoints;
	task_names_init(&crew->tasks, context->recording);
	if (needs.names)
		subscribe_shared(crew, task_names_events, &crew->tasks);
	processes_init(&crew->processes, context->recording, needs.hindsight);
	if (needs.tgids)
		subscribe_shared(crew, process_events, &crew->processes);
	current_stack_init(&crew->stack, context->settings, context->recording);
	if (needs.stack)
		subscribe_shared(crew, current_stack_events, &crew->stack);
}

/* Neighbouring jobs stay together, so the earlier of two crews has the earlier jobs. */
static struct crew *crew_of(const struct crews *crews, size_t job)
{
	return &crews->at[job * crews->count / crews->job_count];
}

void crews_init(struct crews *crews, struct job *jobs, size_t count, struct shared_needs needs,
		struct dispatcher *early)
{
	const struct context *context = &jobs->context;
	unsigned int threads = context->settings->threads;
	/* Crews may share only what stays the same during a pass. */
	bool must_be_one = needs.tgids || context->recording->learns_tasks_while_read;

	crews->jobs = jobs;
	crews->job_count = count;
	/* Jobs differ much in their work, and the scheduler can even out only a surplus of threads.
	 */
	crews->count = must_be_one || threads == 1 ? 1 : MIN(count, threads + 1);
	crews->at = xcalloc(crews->count, sizeof(*crews->at));
	for (size_t i = 0; i < crews->count; i++)
		crew_init(&crews->at[i], context, needs);
	for (size_t i = 0; i < count; i++) {
		struct crew *crew = crew_of(crews, i);

		jobs[i].context.tasks = &crew->tasks;
		jobs[i].context.stack = &crew->stack;
		job_subscribe(&jobs[i], &crew->dispatcher, early);
	}
}

void crews_deinit(struct crews *crews)
{
	for (struct crew *crew = crews->at; crew && crew < crews->at + crews->count; crew++) {
		dispatcher_scope_end(&crew->dispatcher);
		task_names_deinit(&crew->tasks);
		current_stack_deinit(&crew->stack);
		processes_deinit(&crew->processes);
	}
	free(crews->at);
}

void crews_request(const struct crews *crews, struct request *request)
{
	request->needs_only_last_switches = true;
	for (size_t i = 0; i < crews->count; i++) {
		const struct dispatcher *dispatcher = &crews->at[i].dispatcher;

		type_set_unite(&request->wanted, &dispatcher->wanted);
		request->needs_only_last_switches &= !dispatcher_needs_every_switch(dispatcher);
	}
}

static void read_block(void *context, size_t number, const void *data)
{
	struct crews *crews = context;
	struct crew *crew = &crews->at[number];
	const struct event_block *block = data;
	uint16_t wanted[BLOCK_EVENTS];
	size_t count = 0;

	if (crew->failure)
		return;
	/* Listed with no branch, because a processor cannot guess which events are wanted. */
	for (size_t i = 0; i < block->count; i++) {
		wanted[count] = i;
		count += crew->dispatcher.listeners[block->types[i]].count != 0;
	}
	for (size_t i = 0; i < count; i++) {
		fetch_to_read(&block->events[wanted[MIN(i + 8, count - 1)]], 0);
		dispatch(&crew->dispatcher, &block->events[wanted[i]]);
		if (crew->failure) {
			crew->events_seen += wanted[i];
			crews->has_failed = true;
			return;
		}
	}
	crew->events_seen += block->count;
}

void crews_begin(struct crews *crews)
{
	for (size_t i = 0; i < crews->job_count; i++)
		feed_send_failures(&crews->jobs[i].feed, &crew_of(crews, i)->failure);
	if (crews->count == 1)
		return;
	crews->relay = relay_create(&(struct relay_plan){ crews, crews->count, BLOCKS,
							  sizeof(struct event_block), read_block });
	crews->block = relay_block(crews->relay);
}

bool crews_take(struct crews *crews, const struct event *events, size_t count)
{
	const struct event *event = events, *end = events + count;

	if (!crews->relay) {
		for (; event < end && !crews->at->failure; event++)
			dispatch(&crews->at->dispatcher, event);
		return !crews->at->failure;
	}
	for (struct event_block *block = crews->block; event < end; event++) {
		size_t index = block->count++;

		fetch_to_write(&block->events[index], 16 * sizeof(*event));
		block->events[index] = *event;
		block->types[index] = event->type;
		if (index + 1 < BLOCK_EVENTS)
			continue;
		relay_send(crews->relay);
		block = crews->block = relay_block(crews->relay);
		block->count = 0;
		if (crews->has_failed)
			return false;
	}
	return true;
}

void crews_end(struct crews *crews, struct error **failure)
{
	struct crew *first = NULL;

	if (crews->relay) {
		relay_send(crews->relay);
		relay_destroy(TAKE(crews->relay));
	}
	/* One crew would have stopped at the earliest event, and there at the earliest job. */
	for (struct crew *crew = crews->at; crew < crews->at + crews->count; crew++) {
		if (crew->failure && (!first || crew->events_seen < first->events_seen))
			first = crew;
	}
	if (first && !*failure)
		*failure = TAKE(first->failure);
	for (size_t i = 0; i < crews->count; i++)
		error_destroy(TAKE(crews->at[i].failure));
	for (size_t i = 0; i < crews->job_count; i++)
		feed_send_failures(&crews->jobs[i].feed, failure);
}
