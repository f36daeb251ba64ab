/* Cuts a text into blocks of whole lines. Each is found without the others, by any thread. */
#ifndef FORMATS_INPUT_TEXT_LINES_H
#define FORMATS_INPUT_TEXT_LINES_H

#include "formats/input/io/source.h"
#include "formats/input/text/scan.h"

/* Small enough to stay in the processor's cache. It is also how far a line may be out of order. */
#define BLOCK_SIZE (256 << 10)
#define LINE_MAX_SIZE (1 << 20)

/* Starts zeroed; free `buffer`. */
struct lines {
	char *buffer;
	uint64_t offset; /* of the buffer's start, in the source */
	struct scan text; /* the lines that are left; a zero comes somewhere after them */
};

static inline uint64_t lines_block_count(const struct source *source)
{
	return (source->size + BLOCK_SIZE - 1) / BLOCK_SIZE;
}

/* Loads the lines that follow the line feeds in the block INDEX, and in block 0 the first line. */
struct error *lines_load(struct lines *lines, const struct source *source,
			 uint64_t index) MUST_CHECK;

/* Takes off the ends of LINE what terminals and editors leave there. */
SCAN_INLINE struct scan line_trimmed(struct scan line)
{
	while (line.at < line.end && (uint8_t)line.end[-1] <= ' ')
		line.end--;
	while (line.at < line.end && (*line.at == '\r' || !*line.at))
		line.at++;
	return line;
}

/* The next line, without its line feed. */
SCAN_INLINE bool lines_next(struct lines *lines, struct scan *ret)
{
	struct scan *text = &lines->text;

	if (text->at == text->end)
		return false;

	const char *feed = memchr(text->at, '\n', scan_left(text));

	*ret = (struct scan){ text->at, feed ?: text->end };
	text->at = feed ? feed + 1 : text->end;
	return true;
}

/* Where the next line starts, in the source. */
static inline uint64_t lines_position(const struct lines *lines)
{
	return lines->offset + (lines->text.at - lines->buffer);
}

/* The start of LINE, in quotes, for a message. The caller frees it. */
char *line_quoted(struct scan line);

#endif
