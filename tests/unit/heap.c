#include "util/heap.h"

#include "tests/unit/unit.h"

#define ITEMS_MAX 40
#define SMALLER(a, b) ((a) < (b))

DEFINE_HEAP(numbers, int, SMALLER)

static int ascending(const void *left, const void *right)
{
	return ORDER(*(const int *)left, *(const int *)right);
}

/* Pops every item, and expects those of ITEMS in the order that qsort() gives. */
static void assert_holds(int *heap, int *items, size_t count)
{
	qsort(items, count, sizeof(*items), ascending);
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(heap[0], items[i]);
		numbers_pop(heap, count - i);
	}
}

static void items_leave_in_order_however_they_came(UNUSED void **state)
{
	uint64_t seed = 1;

	for (size_t round = 0; round < 2000; round++) {
		size_t count = round % ITEMS_MAX + 1;
		int items[ITEMS_MAX], pushed[ITEMS_MAX], built[ITEMS_MAX];

		for (size_t i = 0; i < count; i++) {
			built[i] = items[i] = next_random(&seed) % 30;
			numbers_push(pushed, i, items[i]);
		}
		numbers_build(built, count);
		assert_holds(pushed, items, count);
		/* The items are sorted by now, so the first of them is the one that is replaced. */
		items[0] = next_random(&seed) % 30;
		numbers_replace_top(built, count, items[0]);
		assert_holds(built, items, count);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(items_leave_in_order_however_they_came),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
