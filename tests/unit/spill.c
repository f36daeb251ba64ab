#include "util/spill.h"

#include "tests/unit/unit.h"

static void a_number_takes_a_byte_for_seven_bits_and_comes_back(UNUSED void **state)
{
	for (unsigned int bits = 1; bits <= 64; bits++) {
		const uint64_t numbers[] = { 1ULL << (bits - 1), UINT64_MAX >> (64 - bits) };

		for (size_t i = 0; i < COUNT_OF(numbers); i++) {
			uint8_t bytes[SPILL_NUMBER_ROOM];
			const uint8_t *from = memset(bytes, 0xff, sizeof(bytes));
			const uint8_t *end = spill_encode(bytes, numbers[i]);

			assert_int_equal(end - bytes, MIN((bits + 6) / 7, 9));
			assert_int_equal(spill_decode(&from), numbers[i]);
			assert_ptr_equal(from, end);
		}
	}
}

static void a_long_sequence_comes_back_from_its_file(UNUSED void **state)
{
	const size_t count = 200000;
	uint64_t seed = 1;
	struct spill spill;

	spill_init(&spill);
	for (size_t i = 0; i < count; i++)
		spill_put(&spill, next_random_size(&seed));
	assert_true(spill.filed > 0);

	SCOPED(free) struct spill_reader *reader = spill_reader_create(&spill, 0);

	seed = 1;
	for (size_t i = 0; i < count; i++)
		assert_int_equal(spill_get(reader), next_random_size(&seed));
	spill_deinit(&spill);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_number_takes_a_byte_for_seven_bits_and_comes_back),
		cmocka_unit_test(a_long_sequence_comes_back_from_its_file),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
