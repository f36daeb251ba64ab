#include "util/encoding.h"

#include "tests/unit/unit.h"

#define assert_decodes(encoding, bytes, expected, is_valid)                                  \
	do {                                                                                 \
		SCOPED(free) struct text text = { 0 };                                       \
                                                                                             \
		assert_int_equal(encoding_decode(encoding, bytes, sizeof(bytes) - 1, &text), \
				 is_valid);                                                  \
		assert_int_equal(text.count, sizeof(expected) - 1);                          \
		assert_memory_equal(text.at, expected, sizeof(expected));                    \
	} while (0)

static void valid_text_is_kept(UNUSED void **state)
{
	assert_decodes(ENCODING_UTF8, "", "", true);
	assert_decodes(ENCODING_UTF8, "a\0\u00e4\U0001f600", "a\0\u00e4\U0001f600", true);
	assert_decodes(ENCODING_UTF16LE, "a\0\xac\x20\x3d\xd8\0\xde", "a\u20ac\U0001f600", true);
	assert_decodes(ENCODING_UTF16BE, "\0a\x20\xac\xd8\x3d\xde\0", "a\u20ac\U0001f600", true);
}

static void bytes_that_are_not_utf8_are_windows_1252(UNUSED void **state)
{
	assert_decodes(ENCODING_UTF8, "\x80 \x92 \u00fc \xe4", "\u20ac \u2019 \u00fc \u00e4",
		       false);
}

static void broken_utf16_is_replaced_and_the_rest_is_kept(UNUSED void **state)
{
	assert_decodes(ENCODING_UTF16BE, "\xd8\x3d\0x\xde\0\0y", "\ufffdx\ufffdy", false);
	assert_decodes(ENCODING_UTF16BE, "\0x\xd8\x3d", "x\ufffd", false);
	assert_decodes(ENCODING_UTF16LE, "x\0y", "x", false);
}

static void long_text_is_whole(UNUSED void **state)
{
	SCOPED(free) struct text bytes = { 0 };
	SCOPED(free) struct text expected = { 0 };
	SCOPED(free) struct text text = { 0 };

	for (int i = 0; i < 10000; i++) {
		text_add(&bytes, "\x20\xac", 2);
		text_printf(&expected, "\u20ac");
	}
	assert_true(encoding_decode(ENCODING_UTF16BE, bytes.at, bytes.count, &text));
	assert_string_equal(text.at, expected.at);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(valid_text_is_kept),
		cmocka_unit_test(bytes_that_are_not_utf8_are_windows_1252),
		cmocka_unit_test(broken_utf16_is_replaced_and_the_rest_is_kept),
		cmocka_unit_test(long_text_is_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
