#include "util/text.h"

#include <fnmatch.h>

#include "tests/unit/unit.h"

static void test_escaping(void **state UNUSED)
{
	static const char *const cases[][2] = {
		{ NULL, "" },
		{ "caf\u00e9 \u65e5\U0001f600", "caf\u00e9 \u65e5\U0001f600" },
		{ "a\\b\t\n\x1b\x7f", "a\\x5cb\\x09\\x0a\\x1b\\x7f" },
		{ "cut \xc3", "cut \\xc3" },
		{ "\xe6\x97!", "\\xe6\\x97!" },
		{ "\xc0\xaf", "\\xc0\\xaf" }, /* overlong */
		{ "\xe0\x80\xaf", "\\xe0\\x80\\xaf" },
		{ "\xed\xa0\x80", "\\xed\\xa0\\x80" }, /* a surrogate */
		{ "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80" }, /* past U+10FFFF */
		{ "\xc2\x9b", "\\xc2\\x9b" }, /* a terminal's one-character escape */
		{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8" }, /* a line separator */
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		SCOPED(free) char *escaped = text_escaped(cases[i][0]);

		assert_string_equal(escaped, cases[i][1]);
	}
}

static void test_width(void **state UNUSED)
{
	assert_int_equal(text_width(""), 0);
	assert_int_equal(text_width("caf\u00e9"), 4);
	assert_int_equal(text_width("cafe\u0301"), 4);
	assert_int_equal(text_width("a\u65e5\u672c"), 5);
}

static void random_word(char word[8], const char *letters, uint64_t *seed)
{
	size_t length = next_random(seed) % 8;

	for (size_t i = 0; i < length; i++)
		word[i] = letters[next_random(seed) % strlen(letters)];
	word[length] = '\0';
}

static void test_patterns_agree_with_fnmatch(void **state UNUSED)
{
	uint64_t seed = 3;

	for (int i = 0; i < 50000; i++) {
		char pattern[8], text[8];

		random_word(pattern, "ab*?", &seed);
		random_word(text, "aab*", &seed);
		assert_int_equal(text_matches(pattern, text), !fnmatch(pattern, text, 0));
	}
}

static void test_only_star_and_question_mark_are_special(void **state UNUSED)
{
	assert_true(text_matches("a [002] \\b", "a [002] \\b"));
	assert_false(text_matches("[ab]", "a"));
	assert_true(text_matches("caf?", "caf\u00e9"));
	assert_false(text_matches("caf??", "caf\u00e9"));
	assert_true(text_matches("caf?", "caf\xc3"));
}

static void test_building(void **state UNUSED)
{
	SCOPED(free) struct text text = { 0 };

	text_list(&text, "%d", 1);
	text_list(&text, "%s", "two");
	text_add(&text, "!?", 1);
	assert_string_equal(text.at, "1, two!");
	text_printf(&text, "%5000s", "end");
	assert_int_equal(text.count, 5007);
	assert_string_equal(text.at + 5003, " end");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_escaping),
		cmocka_unit_test(test_width),
		cmocka_unit_test(test_patterns_agree_with_fnmatch),
		cmocka_unit_test(test_only_star_and_question_mark_are_special),
		cmocka_unit_test(test_building),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
