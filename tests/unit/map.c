#include "util/map.h"
#include "tests/unit/unit.h"

#define KEYS 3000

static void test_agrees_with_an_array_through_growth_and_removal(void **state UNUSED)
{
	static uint64_t expected[KEYS];
	uint64_t seed = 1;
	size_t count = 0;
	struct map map;

	map_init(&map, 2, sizeof(uint64_t));
	for (uint64_t step = 1; step <= 200000; step++) {
		/* The range widens, so that small and crowded tables are tried too. */
		uint64_t key = next_random(&seed) % (100 + (KEYS - 100) * step / 200000);
		uint64_t *value = map_find(&map, MAP_KEY(key % 7, key / 7 << 40));

		assert_int_equal(value ? *value : 0, expected[key]);
		assert_int_equal(value != NULL, expected[key] != 0);
		if (value && next_random(&seed) % 2) {
			map_remove(&map, value);
			expected[key] = 0;
			count--;
		} else {
			value = map_insert(&map, MAP_KEY(key % 7, key / 7 << 40));
			assert_int_equal(*value, expected[key]);
			count += !expected[key];
			*value = expected[key] = step;
		}
		assert_int_equal(map.count, count);
	}
	map_deinit(&map);
}

static void test_iteration_meets_each_entry_once(void **state UNUSED)
{
	bool met[KEYS] = { false };
	size_t count = 0;
	struct map map;

	map_init(&map, 1, sizeof(uint64_t));
	for (uint64_t key = 0; key < KEYS; key++)
		*(uint64_t *)map_insert(&map, MAP_KEY(key)) = key * 3;
	MAP_EACH(uint64_t, value, &map) {
		uint64_t key = *map_key(&map, value);

		assert_int_equal(*value, key * 3);
		assert_false(met[key]);
		met[key] = true;
		count++;
	}
	assert_int_equal(count, KEYS);
	map_deinit(&map);
	assert_null(map_next(&map, NULL));
}

static void test_a_set_has_keys_without_values(void **state UNUSED)
{
	struct map set;

	map_init(&set, 1, 0);
	map_insert(&set, MAP_KEY(0));
	map_insert(&set, MAP_KEY(UINT64_MAX));
	assert_non_null(map_find(&set, MAP_KEY(0)));
	assert_non_null(map_find(&set, MAP_KEY(UINT64_MAX)));
	assert_null(map_find(&set, MAP_KEY(1)));
	map_deinit(&set);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_agrees_with_an_array_through_growth_and_removal),
		cmocka_unit_test(test_iteration_meets_each_entry_once),
		cmocka_unit_test(test_a_set_has_keys_without_values),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
