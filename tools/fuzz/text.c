/* Text traces, also in UTF-16, as atrace -z and as systrace HTML. */
#include "tools/fuzz/harness/harness.h"

#include "formats/input/text/lines.h"

/*
 * Inputs are smaller than a block, so those of some sizes are padded with blank lines at each form
 * feed, to bring what follows to the edge of the next block.
 */
static void fuzz_blocks(const uint8_t *data, size_t size)
{
	const size_t blocks = 4, overlap = 40;
	SCOPED(free) uint8_t *padded = xcalloc(blocks * BLOCK_SIZE + size, 1);
	size_t length = 0, edge = BLOCK_SIZE;

	for (size_t i = 0; i < size; i++) {
		if (data[i] != '\f' || edge > blocks * BLOCK_SIZE) {
			padded[length++] = data[i];
			continue;
		}
		for (; length < edge - overlap; length++)
			padded[length] = length % 4096 && length + 1 < edge - overlap ? ' ' : '\n';
		edge += BLOCK_SIZE;
	}
	fuzz_trace(padded, length);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size % 8 == 0 && size && memchr(data, '\f', size))
		fuzz_blocks(data, size);
	else
		fuzz_trace(data, size);
	return 0;
}
