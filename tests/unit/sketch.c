#include "analyzer/tally/sketch.h"
#include "tests/unit/unit.h"

static int by_length(const void *a, const void *b)
{
	return ORDER(*(const int64_t *)a, *(const int64_t *)b);
}

/* Sorts LENGTHS, and holds the sketch to them: exactly if they are few, else within 1%. */
static void assert_percentiles(struct sketch *sketch, int64_t *lengths, size_t count)
{
	static const int64_t shares[] = { 1, 10000, 250000, 500000, 990000, 999000, 1000000 };

	qsort(lengths, count, sizeof(*lengths), by_length);
	for (size_t i = 0; i < COUNT_OF(shares); i++) {
		int64_t exact = lengths[((int64_t)count * shares[i] + 999999) / 1000000 - 1];
		uint64_t slack = count <= SKETCH_EXACT ? 0 : exact / 100;

		assert_in_range(sketch_percentile(sketch, shares[i]), exact - slack, exact + slack);
	}
}

/* Adds COUNT lengths of every magnitude, which it also keeps in LENGTHS. */
static struct sketch *fill(struct sketch *sketch, int64_t *lengths, size_t count, uint64_t *seed)
{
	for (size_t i = 0; i < count; i++) {
		lengths[i] = (int64_t)(next_random_size(seed) >> 1);
		sketch = sketch_add(sketch, lengths[i]);
	}
	return sketch;
}

static const size_t counts[] = {
	1, 2, 100, SKETCH_EXACT - 1, SKETCH_EXACT, SKETCH_EXACT + 1, 9000
};
static int64_t lengths[2 * 9000];

static void test_percentiles_as_it_grows(void **state UNUSED)
{
	SCOPED(free) struct sketch *sketch = NULL;
	uint64_t seed = 5;
	size_t added = 0;

	for (size_t i = 0; i < COUNT_OF(counts); added = counts[i++]) {
		sketch = fill(sketch, lengths + added, counts[i] - added, &seed);
		assert_percentiles(sketch, lengths, counts[i]);
	}
}

static void test_merging_sketches_of_any_size(void **state UNUSED)
{
	uint64_t seed = 6;

	for (size_t i = 0; i < COUNT_OF(counts) * COUNT_OF(counts); i++) {
		size_t first = counts[i / COUNT_OF(counts)], second = counts[i % COUNT_OF(counts)];
		SCOPED(free) struct sketch *one = fill(NULL, lengths, first, &seed);
		SCOPED(free) struct sketch *other = fill(NULL, lengths + first, second, &seed);
		SCOPED(free) struct sketch *both = sketch_merge(NULL, one);

		both = sketch_merge(both, other);
		both = sketch_merge(both, NULL);
		assert_percentiles(both, lengths, first + second);
	}
}

static void test_each_edge_of_a_power_of_two(void **state UNUSED)
{
	for (int bits = 0; bits <= 63; bits++) {
		for (uint64_t below = bits == 63; below <= 1; below++) {
			SCOPED(free) struct sketch *sketch = NULL;

			for (size_t i = 0; i <= SKETCH_EXACT; i++) {
				lengths[i] = (int64_t)((1ULL << bits) - below);
				sketch = sketch_add(sketch, lengths[i]);
			}
			assert_percentiles(sketch, lengths, SKETCH_EXACT + 1);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_percentiles_as_it_grows),
		cmocka_unit_test(test_merging_sketches_of_any_size),
		cmocka_unit_test(test_each_edge_of_a_power_of_two),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
