#include "util/wide.h"
#include "tests/unit/unit.h"

static void assert_wide(struct wide number, uint64_t high, uint64_t low)
{
	assert_int_equal(number.high, high);
	assert_int_equal(number.low, low);
}

static void test_carries(void **state UNUSED)
{
	assert_wide(wide_add((struct wide){ UINT64_MAX, 1 }, (struct wide){ 2, 3 }), 5, 1);
	assert_wide(wide_multiply(UINT64_MAX, UINT64_MAX), UINT64_MAX - 1, 1);
	assert_wide(wide_multiply(1ULL << 40, 3ULL << 40), 3 << 16, 0);
	assert_wide(wide_shift_right((struct wide){ 0x10, 0x21 }, 4), 2, 1ULL << 60 | 1);
	assert_wide(wide_shift_right((struct wide){ 7, 9 }, 0), 9, 7);
}

static void test_division_undoes_multiplication(void **state UNUSED)
{
	uint64_t seed = 4;

	for (int i = 0; i < 50000; i++) {
		uint64_t quotient = next_random_size(&seed);
		uint64_t divisor = next_random_size(&seed) % INT64_MAX + 1;
		uint64_t rest = next_random(&seed) % divisor, found_rest;
		struct wide product =
			wide_add(wide_multiply(quotient, divisor), (struct wide){ rest, 0 });

		assert_wide(wide_divide(product, divisor, &found_rest), 0, quotient);
		assert_int_equal(found_rest, rest);
	}
}

static void test_ratios_round_and_saturate(void **state UNUSED)
{
	assert_int_equal(wide_ratio((struct wide){ 14, 0 }, 10), 1);
	assert_int_equal(wide_ratio((struct wide){ 15, 0 }, 10), 2);
	assert_int_equal(wide_ratio((struct wide){ 0, 1 }, 3), 6148914691236517205);
	assert_int_equal(wide_ratio((struct wide){ 0, 1 }, 2), INT64_MAX);
	assert_int_equal(wide_ratio((struct wide){ 0, 7 }, 3), INT64_MAX);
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
