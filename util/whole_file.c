#include "util/whole_file.h"

#include <errno.h>
#include <stdio.h>

struct error *whole_file_read(const char *path, int max_mib, struct text *bytes)
{
	size_t limit = (size_t)max_mib << 20;
	FILE *file = fopen(path, "re");
	char block[16 << 10];

	if (!file)
		return error_new("%s", strerror(errno));
	text_add(bytes, "", 0);
	for (size_t size; bytes->count <= limit && (size = fread(block, 1, sizeof(block), file));)
		text_add(bytes, block, size);

	struct error *error = ferror(file) ? error_new("%s", strerror(errno)) : NULL;

	fclose(file);
	if (!error && bytes->count > limit)
		return error_new("it is larger than the limit of %d MiB", max_mib);
	return error;
}
