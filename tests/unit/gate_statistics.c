#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analyzer/gate/statistics.h"

/* So that rounding the uncertainty to a whole step does not show. */
#define SCALE 1000000

static struct sorted scaled(const int64_t *values, int64_t *room)
{
	struct sorted sorted = { room };
	size_t count = 0;

	for (; values[count]; count++)
		room[count] = values[count] * SCALE;
	sorted_fill(room, count, &sorted);
	return sorted;
}

static void assert_near(double value, double expected, double share)
{
	assert_true(fabs(value - expected) <= share * expected);
}

/* From SciPy 1.10.1: stats.ttest_ind(second, first, trim=0.2, equal_var=False), and stats.t.ppf. */
static void yuen_agrees_with_scipy(UNUSED void **state)
{
	static const struct {
		int64_t first[11], second[11];
		double t, freedom, half_width;
	} cases[] = {
		{ { 56, 128, 12, 123, 45, 78, 1, 2200, 87 },
		  { 130, 145, 99, 2000, 160, 171, 88 },
		  2.470389273241607,
		  9.99206066092406,
		  59.018894860981746 },
		{ { 100, 104, 98, 101 },
		  { 120, 111, 135, 118 },
		  3.8926115837909228,
		  3.366271867088797,
		  15.581756762496973 },
		{ { 10, 12, 11, 13, 90 },
		  { 20, 22, 25, 21, 24, 3, 23, 26, 28, 27 },
		  7.967433714816835,
		  6.959910913140313,
		  3.4170304229097437 },
		{ { 10, 30 },
		  { 50, 55 },
		  3.1529631254723287,
		  1.1245136186770428,
		  101.21689464792595 },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		int64_t room[2][11];
		struct sorted first = scaled(cases[i].first, room[0]),
			      second = scaled(cases[i].second, room[1]);
		struct yuen yuen = yuen_compare(&first, &second);

		assert_near(yuen.difference / yuen.error, cases[i].t, 1e-12);
		assert_near(yuen.freedom, cases[i].freedom, 1e-12);
		assert_near((double)yuen_uncertainty(&yuen), cases[i].half_width * SCALE, 0.02);
	}
}

static void the_median_skips_runs_with_no_value(UNUSED void **state)
{
	static const int64_t values[] = { NO_VALUE, 9, 2, NO_VALUE, 5, 100 };
	static const int64_t medians[] = { NO_VALUE, NO_VALUE, 9, 6, 6, 5, 7 };
	int64_t room[COUNT_OF(values)];
	struct sorted sorted = { room };

	for (size_t count = 0; count < COUNT_OF(medians); count++) {
		sorted_fill(values, count, &sorted);
		assert_int_equal(sorted_median(&sorted), medians[count]);
	}
}

static void enough_runs_have_over_twenty_splits(UNUSED void **state)
{
	assert_false(enough_runs(3, 3));
	assert_false(enough_runs(2, 4));
	assert_false(enough_runs(1, 1000));
	assert_true(enough_runs(3, 4));
	assert_true(enough_runs(5, 2));
	assert_true(enough_runs(1000, 1000));
}

static void the_clearest_of_seventy_splits_has_a_chance_of_one_in_seventy(UNUSED void **state)
{
	static const int64_t low[] = { 100, 102, 101, 103 }, high[] = { 201, 200, 203, 202 };
	struct metric_samples series[] = { { { low, high }, 10 },
					   { { high, low }, 10 },
					   { { low, high }, 100 } };

	permutation_test(series, COUNT_OF(series), (size_t[]){ 4, 4 });
	/* The second series rises as clearly in the opposite split. */
	assert_int_equal(series[0].chance, 2 * WHOLE_SHARE / 70);
	assert_int_equal(series[1].chance, NO_VALUE);
	assert_int_equal(series[2].chance, NO_VALUE);
	permutation_test(series, 1, (size_t[]){ 4, 4 });
	assert_int_equal(series[0].chance, WHOLE_SHARE / 70);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(yuen_agrees_with_scipy),
		cmocka_unit_test(the_median_skips_runs_with_no_value),
		cmocka_unit_test(enough_runs_have_over_twenty_splits),
		cmocka_unit_test(the_clearest_of_seventy_splits_has_a_chance_of_one_in_seventy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
