#include "formats/input/io/resync.h"

uint64_t source_resync(const struct source *source, uint64_t start, uint64_t end, size_t width,
		       resync_test *test, const void *context)
{
	uint64_t limit = MIN(end, source->size);
	uint8_t block[4096];

	while (start < limit && limit - start >= width) {
		size_t size = MIN(limit - start, sizeof(block));
		/* A read error counts as damage here, and does not end the run. */
		SCOPED(error) struct error *error = source_read(source, start, block, size);

		for (size_t i = 0; !error && i + width <= size; i++) {
			if (test(context, block + i, start + i))
				return start + i;
		}
		start += size - width + 1;
	}
	return end;
}
