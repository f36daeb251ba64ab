#include "formats/input/programs/program.h"

#include "util/text.h"

const char several_build_ids[] = "several";

const char *build_id_intern(struct names *names, const uint8_t *bytes, size_t size)
{
	char hex[2 * BUILD_ID_SIZE];
	bool is_zero = true;

	for (size_t i = 0; i < BUILD_ID_SIZE; i++) {
		uint8_t byte = i < size ? bytes[i] : 0;

		hex[2 * i] = "0123456789abcdef"[byte >> 4];
		hex[2 * i + 1] = "0123456789abcdef"[byte & 15];
		is_zero &= !byte;
	}
	return is_zero ? NULL : names_intern(names, hex, sizeof(hex));
}

bool program_path_is_file(const char *path)
{
	/* perf script shows anonymous code under the name of the list that a JIT may write. */
	static const char *const anonymous[] = { "//anon", "/anon_hugepage*", "/dev/zero*",
						 "/SYSV*", "/tmp/perf-*.map" };

	for (size_t i = 0; i < COUNT_OF(anonymous); i++) {
		if (text_matches(anonymous[i], path))
			return false;
	}
	return *path == '/' || text_after(path, "[vdso");
}
