#include "formats/input/text/lines.h"

#include <inttypes.h>

#include "formats/input/text/nonrecord_lines.h"

/* Read along with a block, this nearly always holds the end of its last line. */
#define OVERHANG 1024
#define QUOTE_MAX 160

struct error *lines_load(struct lines *lines, const struct source *source, uint64_t index)
{
	uint64_t offset = index * BLOCK_SIZE, left = source->size - offset;
	size_t size = MIN(left, BLOCK_SIZE + OVERHANG), own = MIN(size, BLOCK_SIZE);
	char *buffer = lines->buffer ?: xrealloc(NULL, BLOCK_SIZE + LINE_MAX_SIZE + 2, 1);

	*lines = (struct lines){ buffer, offset, { buffer, buffer } };
	TRY(source_read(source, offset, buffer, size));

	const char *first_feed = memchr(buffer, '\n', own);

	if (index && !first_feed)
		return NULL;

	const char *feed = memchr(buffer + own, '\n', size - own);

	if (!feed && size < left) {
		const char *last_feed = memrchr(buffer, '\n', own);
		size_t start = last_feed ? last_feed + 1 - buffer : 0;
		size_t reach = MIN(left, start + LINE_MAX_SIZE + 1);

		TRY(source_read(source, offset + size, buffer + size, reach - size));
		feed = memchr(buffer + size, '\n', reach - size);
		size = reach;
		/* A hole is damage, however long. The blocks that lie in it have no lines. */
		if (!feed && size - start > LINE_MAX_SIZE &&
		    !nonrecord_has_hole((struct scan){ buffer + start, buffer + size }))
			return error_new("the line at byte %" PRIu64
					 " is longer than the limit of %d MiB",
					 offset + start, LINE_MAX_SIZE >> 20);
	}
	buffer[size] = 0;
	lines->text =
		(struct scan){ index ? first_feed + 1 : buffer, feed ? feed + 1 : buffer + size };
	return NULL;
}

char *line_quoted(struct scan line)
{
	scan_blanks(&line);

	size_t length = strnlen(line.at, MIN(scan_left(&line), QUOTE_MAX));

	return xasprintf("'%.*s%s'", (int)length, line.at, length < scan_left(&line) ? "..." : "");
}
