/* A terminal turns every LF into CR LF, also one that follows a CR, so it can be undone exactly. */
#include "formats/input/wrapper/wrapper.h"

/* By chance, one LF in 256 of binary data follows a CR. */
#define ENOUGH_LINE_ENDS 4

static bool terminal_recognize(const uint8_t *head, size_t size)
{
	size_t line_ends = 0;

	for (size_t i = 0; i < size; i++) {
		if (head[i] != '\n')
			continue;
		if (!i || head[i - 1] != '\r')
			return false;
		line_ends++;
	}
	return line_ends >= ENOUGH_LINE_ENDS;
}

static struct error *terminal_unpack(struct unpacking *unpacking)
{
	SCOPED(free) uint8_t *block = xcalloc(1, WRAPPER_BLOCK);

	for (uint64_t offset = 0; offset < unpacking->packed->size;) {
		size_t size, kept = 0;

		TRY(unpacking_read(unpacking, &offset, block, &size));
		/* A CR is judged together with what follows it. */
		if (offset < unpacking->packed->size && block[size - 1] == '\r') {
			offset--;
			size--;
		}
		for (size_t i = 0; i < size; i++)
			if (block[i] != '\r' || i + 1 == size || block[i + 1] != '\n')
				block[kept++] = block[i];
		TRY(unpacking_write(unpacking, block, kept));
	}
	return NULL;
}

const struct wrapper terminal_wrapper = {
	.name = "CR LF line ends",
	.recognize = terminal_recognize,
	.unpack = terminal_unpack,
};
