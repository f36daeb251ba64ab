#include "util/prefetch.h"

#include <pthread.h>

/* With more threads than this, the consumer's own work is what all others wait for. */
#define HELPED_THREADS_MAX 4

struct lane {
	/* Running numbers of pieces: released <= handed <= claimed. */
	size_t released, handed, claimed;
	bool claiming, ended, queued;
};

struct worker {
	struct prefetch *prefetch;
	unsigned int number;
	pthread_t thread;
};

struct prefetch {
	struct prefetch_plan plan;
	char *slots;
	struct worker *workers;
	unsigned int worker_count;
	bool consumer_helps;

	pthread_mutex_t lock; /* guards all below */
	pthread_cond_t has_work, has_result;
	struct lane *lanes;
	bool *ready; /* by slot */
	size_t *queue, queue_first, queue_count; /* lanes with a free slot, longest waiting first */
	unsigned int idle_workers;
	bool stopping;
};

static size_t slot_index(const struct prefetch *prefetch, size_t lane, size_t piece)
{
	return lane * prefetch->plan.depth + piece % prefetch->plan.depth;
}

static void *slot_at(const struct prefetch *prefetch, size_t index)
{
	return prefetch->slots + index * prefetch->plan.slot_size;
}

static bool can_claim(const struct prefetch *prefetch, const struct lane *lane)
{
	return !lane->claiming && !lane->ended &&
	       lane->claimed - lane->released < prefetch->plan.depth;
}

static void offer(struct prefetch *prefetch, size_t number)
{
	struct lane *lane = &prefetch->lanes[number];

	if (lane->queued || !can_claim(prefetch, lane))
		return;
	lane->queued = true;
	prefetch->queue[(prefetch->queue_first + prefetch->queue_count++) % prefetch->plan.lanes] =
		number;
	if (prefetch->idle_workers)
		pthread_cond_signal(&prefetch->has_work);
	else if (prefetch->consumer_helps)
		pthread_cond_signal(&prefetch->has_result);
}

/* Called with the lock, which it lets go of while it works. */
static void work_on(struct prefetch *prefetch, size_t number, unsigned int thread)
{
	const struct prefetch_plan *plan = &prefetch->plan;
	struct lane *lane = &prefetch->lanes[number];
	size_t index = slot_index(prefetch, number, lane->claimed);

	lane->claiming = true;
	pthread_mutex_unlock(&prefetch->lock);
	bool claimed = plan->claim(plan->context, number, slot_at(prefetch, index));
	pthread_mutex_lock(&prefetch->lock);
	lane->claiming = claimed && plan->is_serial;
	lane->ended = !claimed;
	if (claimed) {
		lane->claimed++;
		offer(prefetch, number);
		pthread_mutex_unlock(&prefetch->lock);
		plan->prepare(plan->context, thread, slot_at(prefetch, index));
		pthread_mutex_lock(&prefetch->lock);
		prefetch->ready[index] = true;
		if (plan->is_serial) {
			lane->claiming = false;
			offer(prefetch, number);
		}
	}
	pthread_cond_signal(&prefetch->has_result);
}

static void work_on_queue(struct prefetch *prefetch, unsigned int thread)
{
	size_t number = prefetch->queue[prefetch->queue_first];

	prefetch->queue_first = (prefetch->queue_first + 1) % prefetch->plan.lanes;
	prefetch->queue_count--;
	prefetch->lanes[number].queued = false;
	if (can_claim(prefetch, &prefetch->lanes[number]))
		work_on(prefetch, number, thread);
}

static void *worker_main(void *argument)
{
	struct worker *worker = argument;
	struct prefetch *prefetch = worker->prefetch;

	pthread_mutex_lock(&prefetch->lock);
	while (!prefetch->stopping) {
		if (prefetch->queue_count) {
			work_on_queue(prefetch, worker->number);
			continue;
		}
		prefetch->idle_workers++;
		pthread_cond_wait(&prefetch->has_work, &prefetch->lock);
		prefetch->idle_workers--;
	}
	pthread_mutex_unlock(&prefetch->lock);
	return NULL;
}

struct prefetch *prefetch_create(const struct prefetch_plan *plan)
{
	struct prefetch *prefetch = NEW(struct prefetch);

	prefetch->plan = *plan;
	prefetch->slots = xcalloc(plan->lanes * plan->depth, plan->slot_size);
	prefetch->ready = xcalloc(plan->lanes * plan->depth, sizeof(bool));
	prefetch->lanes = xcalloc(plan->lanes, sizeof(struct lane));
	prefetch->queue = xcalloc(plan->lanes, sizeof(size_t));
	prefetch->workers = xcalloc(plan->threads, sizeof(struct worker));
	pthread_mutex_init(&prefetch->lock, NULL);
	pthread_cond_init(&prefetch->has_work, NULL);
	pthread_cond_init(&prefetch->has_result, NULL);
	for (size_t lane = 0; lane < plan->lanes; lane++)
		offer(prefetch, lane);

	/* Fewer threads than asked for are only slower. */
	while (prefetch->worker_count + 1 < plan->threads) {
		struct worker *worker = &prefetch->workers[prefetch->worker_count];

		*worker = (struct worker){ prefetch, prefetch->worker_count + 1 };
		if (pthread_create(&worker->thread, NULL, worker_main, worker))
			break;
		prefetch->worker_count++;
	}
	pthread_mutex_lock(&prefetch->lock);
	prefetch->consumer_helps = prefetch->worker_count < HELPED_THREADS_MAX;
	pthread_mutex_unlock(&prefetch->lock);
	return prefetch;
}

void prefetch_destroy(struct prefetch *prefetch)
{
	pthread_mutex_lock(&prefetch->lock);
	prefetch->stopping = true;
	pthread_cond_broadcast(&prefetch->has_work);
	pthread_mutex_unlock(&prefetch->lock);
	for (unsigned int i = 0; i < prefetch->worker_count; i++)
		pthread_join(prefetch->workers[i].thread, NULL);
	for (size_t i = 0; i < prefetch->plan.lanes * prefetch->plan.depth; i++)
		prefetch->plan.release(slot_at(prefetch, i));
	pthread_cond_destroy(&prefetch->has_work);
	pthread_cond_destroy(&prefetch->has_result);
	pthread_mutex_destroy(&prefetch->lock);
	free(prefetch->workers);
	free(prefetch->queue);
	free(prefetch->lanes);
	free(prefetch->ready);
	free(prefetch->slots);
	free(prefetch);
}

void *prefetch_next(struct prefetch *prefetch, size_t number)
{
	struct lane *lane = &prefetch->lanes[number];
	void *slot = NULL;

	pthread_mutex_lock(&prefetch->lock);
	lane->released = lane->handed;
	offer(prefetch, number);

	size_t index = slot_index(prefetch, number, lane->handed);

	while (!prefetch->ready[index] && !(lane->ended && lane->handed == lane->claimed)) {
		if (prefetch->consumer_helps && lane->handed == lane->claimed &&
		    can_claim(prefetch, lane))
			work_on(prefetch, number, 0);
		else if (prefetch->consumer_helps && prefetch->queue_count)
			work_on_queue(prefetch, 0);
		else
			pthread_cond_wait(&prefetch->has_result, &prefetch->lock);
	}
	if (prefetch->ready[index]) {
		prefetch->ready[index] = false;
		lane->handed++;
		slot = slot_at(prefetch, index);
	}
	pthread_mutex_unlock(&prefetch->lock);
	return slot;
}
