#include "util/sort.h"

#include "tests/unit/unit.h"

#define ITEMS_MAX 300

struct item {
	int key;
	size_t place;
};

#define HAS_SMALLER_KEY(a, b) ((a)->key < (b)->key)
DEFINE_SORT(items, struct item, HAS_SMALLER_KEY)

static int by_key_and_place(const void *left, const void *right)
{
	const struct item *a = left, *b = right;

	return ORDER(a->key, b->key) ?: ORDER(a->place, b->place);
}

static void equal_keys_keep_their_order_at_any_disorder(UNUSED void **state)
{
	SCOPED(free) struct sort_scratch scratch = { 0 };
	uint64_t seed = 1;

	for (size_t round = 0; round < 3000; round++) {
		size_t count = round % ITEMS_MAX;
		int slope = (int)(round % 3) - 1, spread = 1 + (int)(next_random(&seed) % 40);
		struct item items[ITEMS_MAX], expected[ITEMS_MAX];

		for (size_t i = 0; i < count; i++)
			expected[i] = items[i] =
				(struct item){ slope * (int)i + (int)(next_random(&seed) % spread),
					       i };
		qsort(expected, count, sizeof(*expected), by_key_and_place);
		items_sort(items, count, &scratch);
		for (size_t i = 0; i < count; i++)
			assert_int_equal(items[i].place, expected[i].place);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(equal_keys_keep_their_order_at_any_disorder),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
