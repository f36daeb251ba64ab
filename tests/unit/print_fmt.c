#include "formats/input/binary/print_fmt.h"
#include "tests/unit/unit.h"

#define FLAGS                                                                                       \
	"\"%d %s\", REC->xy, (REC->x) ? __print_flags(REC->x & ~(u32)8, \"|\", "                    \
	"{ (unsigned long)((( gfp_t)(1UL << (1))) | 1), \"BOTH\" }, { UNRESOLVED, \"NO\" }, "       \
	"{ sizeof(struct page), \"NO\" }, { 0x1u, \"A,)\" }, { (1 + 1) * 2, \"C\" }, { 0, NULL }) " \
	": \"none\""

/* Empty if VALUE has no name. */
static char *name_of(const char *printed, int64_t value)
{
	SCOPED(free) char *format = xasprintf("name: e\nprint fmt: %s", printed);
	struct naming naming = print_fmt_find_naming(format, "x");
	struct text name = { 0 };

	text_add(&name, "", 0);
	if (naming.expression)
		print_fmt_name(&name, naming, value, 4, true);
	return name.at;
}

static void assert_name(const char *printed, int64_t value, const char *expected)
{
	SCOPED(free) char *name = name_of(printed, value);

	assert_string_equal(name, expected);
}

static void flags(void **state UNUSED)
{
	assert_name(FLAGS, 0, "none");
	assert_name(FLAGS, 3, "BOTH");
	assert_name(FLAGS, 1 | 4 | 8, "A,)|C");
	assert_name(FLAGS, 4 | 16, "C|0x10");
	assert_name(FLAGS, 2, "");
}

static void constants_and_choices(void **state UNUSED)
{
	const char *symbolic = "\"%s\", __print_symbolic(REC->x, { -6, \"LOG\" }, { 2, \"TWO\" })";

	assert_name(symbolic, -6, "LOG");
	assert_name(symbolic, 2, "TWO");
	assert_name(symbolic, 3, "");
	assert_name("\"%s\", REC->x >= -1 && REC->x < 2 ? \"near\" : \"far\"", -1, "near");
	assert_name("\"%s\", REC->x >= -1 && REC->x < 2 ? \"near\" : \"far\"", 2, "far");
	assert_name("\"%s%s\", REC->x & 1 ? \"r\" : \"\", REC->x & 2 ? \"w\" : \"\"", 3, "");
	assert_name("\"%s\", REC->x == REC->y ? \"same\" : \"other\"", 3, "");
}

static void broken_formats_are_survived(void **state UNUSED)
{
	SCOPED(free) struct text deep = { 0 };

	for (size_t place = 0; place < strlen(FLAGS); place++) {
		for (size_t i = 0; i < sizeof("(){},\"\\?:-"); i++) {
			char broken[] = FLAGS;

			broken[place] = "(){},\"\\?:-"[i];

			SCOPED(free) char *name = name_of(broken, 7);

			assert_in_range(strlen(name), 0, sizeof(broken));
		}
	}
	for (const char *const *part = (const char *[]){ "(", "-", "1 ? ", NULL }; *part; part++) {
		deep.count = 0;
		text_printf(&deep, "\"%%s\", ");
		for (int i = 0; i < 200000; i++)
			text_printf(&deep, "%s", *part);
		text_printf(&deep, "REC->x ? \"a\" : \"b\"");
		assert_name(deep.at, 1, "");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(flags),
		cmocka_unit_test(constants_and_choices),
		cmocka_unit_test(broken_formats_are_survived),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
