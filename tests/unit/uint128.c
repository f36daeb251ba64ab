#include "util/uint128.h"
#include "tests/unit/unit.h"

static void assert_wide(struct uint128 number, uint64_t high, uint64_t low)
{
	assert_int_equal(number.high, high);
	assert_int_equal(number.low, low);
}

static void test_carries(void **state UNUSED)
{
	assert_wide(uint128_add((struct uint128){ UINT64_MAX, 1 }, (struct uint128){ 2, 3 }), 5, 1);
	assert_wide(uint128_multiply(UINT64_MAX, UINT64_MAX), UINT64_MAX - 1, 1);
	assert_wide(uint128_multiply(1ULL << 40, 3ULL << 40), 3 << 16, 0);
	assert_wide(uint128_shift_right((struct uint128){ 0x10, 0x21 }, 4), 2, 1ULL << 60 | 1);
	assert_wide(uint128_shift_right((struct uint128){ 7, 9 }, 0), 9, 7);
}

static void test_division_undoes_multiplication(void **state UNUSED)
{
	uint64_t seed = 4;

	for (int i = 0; i < 50000; i++) {
		uint64_t quotient = next_random_size(&seed);
		uint64_t divisor = next_random_size(&seed) % INT64_MAX + 1;
		uint64_t rest = next_random(&seed) % divisor, found_rest;
		struct uint128 product = uint128_add(uint128_multiply(quotient, divisor),
						     (struct uint128){ rest, 0 });

		assert_wide(uint128_divide(product, divisor, &found_rest), 0, quotient);
		assert_int_equal(found_rest, rest);
	}
}

static void test_ratios_round_and_saturate(void **state UNUSED)
{
	assert_int_equal(uint128_ratio((struct uint128){ 14, 0 }, 10), 1);
	assert_int_equal(uint128_ratio((struct uint128){ 15, 0 }, 10), 2);
	assert_int_equal(uint128_ratio((struct uint128){ 0, 1 }, 3), 6148914691236517205);
	assert_int_equal(uint128_ratio((struct uint128){ 0, 1 }, 2), INT64_MAX);
	assert_int_equal(uint128_ratio((struct uint128){ 0, 7 }, 3), INT64_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_carries),
		cmocka_unit_test(test_division_undoes_multiplication),
		cmocka_unit_test(test_ratios_round_and_saturate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
