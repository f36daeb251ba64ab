/* A live tracefs is refused. This stands in for statfs(), so that no test goes near a real one. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "formats/input/reader.h"

static const char *mount_point;
static long magic;

int statfs(const char *path, struct statfs *system)
{
	*system = (struct statfs){ .f_type = strstr(path, mount_point) ? magic : TMPFS_MAGIC };
	return 0;
}

static bool is_refused_as_live(const char *path)
{
	SCOPED(recording) struct recording *recording = recording_create();
	SCOPED(reader) struct reader *reader = NULL;
	SCOPED(error) struct error *error = reader_open(path, NULL, NULL, recording, &reader);

	return error && strstr(error->message, "running kernel's tracefs");
}

static void its_folder_and_its_files(void **state UNUSED)
{
	static const long kinds[] = { TRACEFS_MAGIC, DEBUGFS_MAGIC };

	mount_point = "tests/fixtures";
	for (size_t i = 0; i < COUNT_OF(kinds); i++) {
		magic = kinds[i];
		assert_true(is_refused_as_live("tests/fixtures"));
		assert_true(is_refused_as_live("tests/fixtures/odd/date.dat"));
	}
	magic = TMPFS_MAGIC;
	assert_false(is_refused_as_live("tests/fixtures"));
}

static void standard_input(void **state UNUSED)
{
	mount_point = "/dev/stdin";
	magic = TRACEFS_MAGIC;
	assert_true(is_refused_as_live("-"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(its_folder_and_its_files),
		cmocka_unit_test(standard_input),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
