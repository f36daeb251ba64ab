#include "util/relay.h"

#include <sched.h>
#include <stdint.h>

#include "tests/unit/unit.h"

#define READERS_MAX 4

/* cmocka's assertions are for one thread, so the readers only count. */
struct readers {
	uint64_t taken[READERS_MAX], out_of_order[READERS_MAX];
};

static void read_block(void *context, size_t reader, const void *block)
{
	struct readers *readers = context;

	/* A slow reader gives the sender the chance to write over its block. */
	if (readers->taken[reader] % (3 + reader) == 0)
		sched_yield();
	readers->out_of_order[reader] += *(const uint64_t *)block != readers->taken[reader]++;
}

static void send_blocks(size_t reader_count, size_t depth, uint64_t count)
{
	struct readers readers = { 0 };
	struct relay *relay = relay_create(&(struct relay_plan){ &readers, reader_count, depth,
								 sizeof(uint64_t), read_block });

	for (uint64_t number = 0; number < count; number++) {
		*(uint64_t *)relay_block(relay) = number;
		relay_send(relay);
	}
	relay_destroy(relay);
	for (size_t i = 0; i < reader_count; i++) {
		assert_int_equal(readers.taken[i], count);
		assert_int_equal(readers.out_of_order[i], 0);
	}
}

static void test_each_reader_takes_every_block_in_order(void **state UNUSED)
{
	for (size_t readers = 1; readers <= READERS_MAX; readers++) {
		for (size_t depth = 1; depth <= 13; depth += 3)
			send_blocks(readers, depth, 500);
	}
}

static void test_blocks_too_few_to_wake_a_reader_are_taken_at_the_end(void **state UNUSED)
{
	for (uint64_t count = 0; count < 20; count++)
		send_blocks(2, 32, count);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_reader_takes_every_block_in_order),
		cmocka_unit_test(test_blocks_too_few_to_wake_a_reader_are_taken_at_the_end),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
