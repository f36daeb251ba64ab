#include "util/number.h"

#include <inttypes.h>
#include <stdio.h>

#include "tests/unit/unit.h"

static void assert_refused(struct error *error, const char *saying)
{
	const char *message = error ? error->message : "no error";

	/* So that a failure shows the whole message. */
	assert_string_equal(strstr(message, saying) ? saying : message, saying);
	error_destroy(error);
}

static void test_durations(void **state UNUSED)
{
	static const struct {
		const char *text;
		int64_t ns;
	} cases[] = {
		{ "7ns", 7 },
		{ "1.5us", 1500 },
		{ "2\u00b5s", 2000 },
		{ "2\u03bcs", 2000 },
		{ "100 ms", 100000000 },
		{ ".25s", 250000000 },
		{ "0.000000001s", 1 },
		{ "1.100000000000000000000000s", 1100000000 },
		{ "0.1min", 6000000000 },
		{ "4611686018.427387903s", TIME_MAX },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		int64_t ns = 0;

		assert_null(duration_parse(cases[i].text, &ns));
		assert_int_equal(ns, cases[i].ns);
	}
}

static void test_bad_durations(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ "100", "no unit" },
		{ "", "not a duration" },
		{ "ms", "not a duration" },
		{ "-1s", "not a duration" },
		{ "1,5ms", "not a duration" },
		{ "1m", "not a duration" },
		{ "1e3ms", "not a duration" },
		{ "0.5ns", "whole number" },
		{ "1.2.3s", "whole number" },
		{ "4611686018.427387904s", "146 years" },
		{ "18446744073709551617ns", "146 years" },
	};
	int64_t ns;

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_refused(duration_parse(cases[i][0], &ns), cases[i][1]);
}

static void test_whole_numbers(void **state UNUSED)
{
	static const char *const bad[] = { "0", "65", "", "3x", "-3", "18446744073709551619" };
	int64_t number = 0;

	assert_null(number_parse("64", 1, 64, &number));
	assert_int_equal(number, 64);
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_refused(number_parse(bad[i], 1, 64, &number), "from 1 to 64");
}

static void test_scanning_stops_at_the_end_and_at_other_characters(void **state UNUSED)
{
	const char *text = "fF10g", *at = text;
	uint64_t number = 0;

	assert_false(number_scan(&at, text + 5, 10, &number));
	assert_true(number_scan(&at, text + 3, 16, &number));
	assert_int_equal(number, 0xff1);
	assert_true(number_scan(&at, text + 5, 16, &number));
	assert_int_equal(number, 0);
	assert_string_equal(at, "g");
}

static void test_ranges(void **state UNUSED)
{
	static const char *const bad[] = { "", "3-1", "1,", "1-", "a", "1;2", "-1" };
	static const struct range expected[] = { { 1, 3 }, { 6, 6 }, { 8, 8 } };
	struct ranges ranges = { 0 };

	assert_null(ranges_parse("1-3,6", &ranges));
	assert_null(ranges_parse("8", &ranges));
	assert_int_equal(ranges.count, COUNT_OF(expected));
	assert_memory_equal(ranges.at, expected, sizeof(expected));
	for (size_t i = 0; i < COUNT_OF(bad); i++)
		assert_refused(ranges_parse(bad[i], &ranges), "0-3,6");
	free(ranges.at);
}

static void assert_put_as_printf(uint64_t number)
{
	char ours[NUMBER_ROOM + 1], theirs[NUMBER_ROOM];

	*number_put(ours, number) = '\0';
	snprintf(theirs, sizeof(theirs), "%" PRIu64, number);
	assert_string_equal(ours, theirs);
}

static void test_digits_agree_with_printf(void **state UNUSED)
{
	uint64_t seed = 2, power = 1;

	for (int i = 0; i < 20; i++, power *= 10) {
		assert_put_as_printf(power - 1);
		assert_put_as_printf(power);
	}
	assert_put_as_printf(UINT64_MAX);
	/* Every group of four digits, in both halves of a word. */
	for (uint64_t group = 0; group < 10000; group++)
		assert_put_as_printf(group * 10000 + 9999 - group);
	for (int i = 0; i < 20000; i++)
		assert_put_as_printf(next_random_size(&seed));
}

static void test_decimals_are_exact(void **state UNUSED)
{
	char text[NUMBER_ROOM + 1];

	*number_put_fixed(text, -5, 6, ',') = '\0';
	assert_string_equal(text, "-0,000005");
	*number_put_fixed(text, INT64_MIN, 9, '.') = '\0';
	assert_string_equal(text, "-9223372036.854775808");
	*number_put_fixed(text, 1200, 0, '.') = '\0';
	assert_string_equal(text, "1200");
	assert_string_equal(seconds_text(17250000000).at, "17.250000000");
}

static void test_readable_durations(void **state UNUSED)
{
	static const struct {
		int64_t ns;
		const char *text;
	} cases[] = {
		{ 0, "0 ns" },		 { 999, "999 ns" },	     { 1000, "1.000 us" },
		{ 99995, "100.0 us" },	 { 999949, "999.9 us" },     { 999950, "1.000 ms" },
		{ 1234567, "1.235 ms" }, { -25000000, "-25.00 ms" }, { 86400000000000, "86400 s" },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++)
		assert_string_equal(duration_text(cases[i].ns).at, cases[i].text);
}

static void test_division_rounds_down_below_zero_too(void **state UNUSED)
{
	assert_int_equal(floor_divide(19, 10), 1);
	assert_int_equal(floor_divide(-1, 10), -1);
	assert_int_equal(floor_divide(-10, 10), -1);
	assert_int_equal(floor_divide(-11, 10), -2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_durations),
		cmocka_unit_test(test_bad_durations),
		cmocka_unit_test(test_whole_numbers),
		cmocka_unit_test(test_scanning_stops_at_the_end_and_at_other_characters),
		cmocka_unit_test(test_ranges),
		cmocka_unit_test(test_digits_agree_with_printf),
		cmocka_unit_test(test_decimals_are_exact),
		cmocka_unit_test(test_readable_durations),
		cmocka_unit_test(test_division_rounds_down_below_zero_too),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
