#include "util/prefetch.h"

#include <sched.h>
#include <stdatomic.h>

#include "tests/unit/unit.h"

#define LANES 5

/* cmocka's assertions are for one thread, so the workers only count what goes wrong. */
struct work {
	struct prefetch_plan plan;
	size_t claimed[LANES];
	atomic_size_t asked[LANES]; /* calls of prefetch_next() */
	atomic_int busy[8]; /* by thread */
	atomic_int faults;
};

struct piece {
	size_t lane, number;
	size_t *result; /* allocated, so that a slot which is never released shows as a leak */
};

/* Lane 0 is empty. */
static size_t lane_length(size_t lane)
{
	return lane * lane * 40;
}

static bool claim(void *context, size_t lane, void *slot)
{
	struct work *work = context;
	struct piece *piece = slot;

	if (work->claimed[lane] == lane_length(lane))
		return false;
	piece->lane = lane;
	piece->number = work->claimed[lane]++;
	if (piece->number >= MAX(work->asked[lane], 1) - 1 + work->plan.depth)
		work->faults++;
	return true;
}

static void prepare(void *context, unsigned int thread, void *slot)
{
	struct work *work = context;
	struct piece *piece = slot;

	if (thread >= work->plan.threads || work->busy[thread]++)
		work->faults++;
	if (piece->number % 7 == 0)
		sched_yield();
	if (!piece->result)
		piece->result = NEW(size_t);
	*piece->result = piece->number * LANES + piece->lane;
	work->busy[thread]--;
}

static void release(void *slot)
{
	free(((struct piece *)slot)->result);
}

/* Takes from random lanes STEPS times, and returns the number of pieces that came. */
static size_t consume(unsigned int threads, size_t depth, size_t steps)
{
	struct work work = { .plan = { .context = &work,
				       .lanes = LANES,
				       .depth = depth,
				       .slot_size = sizeof(struct piece),
				       .threads = threads,
				       .claim = claim,
				       .prepare = prepare,
				       .release = release } };
	struct prefetch *prefetch = prefetch_create(&work.plan);
	const struct piece *held[LANES] = { NULL };
	size_t pieces = 0;
	uint64_t seed = threads;

	while (steps--) {
		size_t lane = next_random(&seed) % LANES, number = work.asked[lane];

		if (held[lane])
			assert_int_equal(*held[lane]->result, (number - 1) * LANES + lane);
		work.asked[lane]++;
		held[lane] = prefetch_next(prefetch, lane);
		assert_int_equal(held[lane] != NULL, number < lane_length(lane));
		pieces += held[lane] != NULL;
	}
	prefetch_destroy(prefetch);
	assert_int_equal(work.faults, 0);
	return pieces;
}

static void test_pieces_come_in_order_within_the_depth(void **state UNUSED)
{
	for (unsigned int threads = 1; threads <= 8; threads *= 2) {
		for (size_t depth = 1; depth <= 4; depth++)
			assert_int_equal(consume(threads, depth, 5000), (1 + 4 + 9 + 16) * 40);
	}
}

static void test_it_can_be_left_at_any_point(void **state UNUSED)
{
	for (size_t steps = 0; steps < 30; steps++)
		assert_in_range(consume(4, 3, steps), 0, steps);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_pieces_come_in_order_within_the_depth),
		cmocka_unit_test(test_it_can_be_left_at_any_point),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
