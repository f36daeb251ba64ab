#include "util/relay.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct reader {
	struct relay *relay;
	pthread_t thread;
	uint64_t taken; /* how many blocks it is done with */
};

struct relay {
	struct relay_plan plan;
	char *blocks;
	struct reader *readers;
	size_t started; /* The sender does the work of the other readers, which got no thread. */

	pthread_mutex_t lock; /* guards all below, and each reader's count */
	pthread_cond_t has_block, has_room;
	uint64_t sent;
	bool has_ended;
};

static void *block_at(const struct relay *relay, uint64_t number)
{
	return relay->blocks + number % relay->plan.depth * relay->plan.block_size;
}

/* How many blocks the slowest reader has yet to take. */
static uint64_t backlog(const struct relay *relay)
{
	uint64_t most = 0;

	for (size_t i = 0; i < relay->plan.readers; i++)
		most = MAX(most, relay->sent - relay->readers[i].taken);
	return most;
}

/*
 * There may be more threads than cores, and each change of thread costs time. So a thread that has
 * had to wait is woken only when it has this many blocks to work on.
 */
static size_t worthwhile_blocks(const struct relay *relay)
{
	return MAX(relay->plan.depth / 4, 1);
}

static void *reader_main(void *argument)
{
	struct reader *reader = argument;
	struct relay *relay = reader->relay;

	pthread_mutex_lock(&relay->lock);
	while (reader->taken < relay->sent || !relay->has_ended) {
		if (reader->taken == relay->sent) {
			pthread_cond_wait(&relay->has_block, &relay->lock);
			continue;
		}
		pthread_mutex_unlock(&relay->lock);
		relay->plan.read(relay->plan.context, reader - relay->readers,
				 block_at(relay, reader->taken));
		pthread_mutex_lock(&relay->lock);
		reader->taken++;
		if (backlog(relay) + worthwhile_blocks(relay) <= relay->plan.depth)
			pthread_cond_signal(&relay->has_room);
	}
	pthread_mutex_unlock(&relay->lock);
	return NULL;
}

struct relay *relay_create(const struct relay_plan *plan)
{
	struct relay *relay = NEW(struct relay);

	relay->plan = *plan;
	relay->blocks = xcalloc(plan->depth, plan->block_size);
	relay->readers = xcalloc(plan->readers, sizeof(*relay->readers));
	pthread_mutex_init(&relay->lock, NULL);
	pthread_cond_init(&relay->has_block, NULL);
	pthread_cond_init(&relay->has_room, NULL);
	for (; relay->started < plan->readers && !plan->is_threadless; relay->started++) {
		struct reader *reader = &relay->readers[relay->started];

		reader->relay = relay;
		if (pthread_create(&reader->thread, NULL, reader_main, reader))
			break;
	}
	return relay;
}

void relay_destroy(struct relay *relay)
{
	pthread_mutex_lock(&relay->lock);
	relay->has_ended = true;
	pthread_cond_broadcast(&relay->has_block);
	pthread_mutex_unlock(&relay->lock);
	for (size_t i = 0; i < relay->started; i++)
		pthread_join(relay->readers[i].thread, NULL);
	pthread_cond_destroy(&relay->has_block);
	pthread_cond_destroy(&relay->has_room);
	pthread_mutex_destroy(&relay->lock);
	free(relay->readers);
	free(relay->blocks);
	free(relay);
}

void *relay_block(struct relay *relay)
{
	pthread_mutex_lock(&relay->lock);
	while (backlog(relay) == relay->plan.depth)
		pthread_cond_wait(&relay->has_room, &relay->lock);
	pthread_mutex_unlock(&relay->lock);
	return block_at(relay, relay->sent);
}

void relay_send(struct relay *relay)
{
	for (size_t i = relay->started; i < relay->plan.readers; i++)
		relay->plan.read(relay->plan.context, i, block_at(relay, relay->sent));
	pthread_mutex_lock(&relay->lock);
	for (size_t i = relay->started; i < relay->plan.readers; i++)
		relay->readers[i].taken++;
	if (++relay->sent % worthwhile_blocks(relay) == 0)
		pthread_cond_broadcast(&relay->has_block);
	pthread_mutex_unlock(&relay->lock);
}
