/*
 * systrace's page: a viewer, and then each kind of data in a script element of its own. The first
 * versions had the text in a JavaScript string instead. Every line that is not the trace's is
 * copied as an empty one, so that messages have the page's line numbers.
 */
#include "formats/input/text/unwrap.h"

#include <strings.h>

#include "formats/input/text/line_prefix.h"
#include "formats/input/text/lines.h"

struct page {
	enum {
		IN_MARKUP,
		IN_OTHER_DATA,
		IN_TRACE,
		IN_STRING
	} place;
	bool has_trace;
	struct text line; /* its start, if it is longer than the limit */
	struct text copied;
	struct name_cache names;
	struct prefix_parser prefixes;
};

bool html_recognize(struct scan head)
{
	while (head.at < head.end && (uint8_t)*head.at <= ' ')
		head.at++;
	return scan_left(&head) >= 9 &&
	       (strncasecmp(head.at, "<!doctype", 9) == 0 || strncasecmp(head.at, "<html", 5) == 0);
}

/* The other data are JSON, and lists of processes and control groups. */
static bool starts_trace(struct page *page, struct scan line)
{
	struct line_prefix head;

	return scan_starts(&line, "# tracer:") ||
	       (line_prefix_parse(&page->prefixes, &line, &head) && head.layout == LAYOUT_FTRACE);
}

static void copy_string(struct page *page, struct scan line)
{
	/* Each line but the last goes on in the next. */
	if (!scan_back(&line, "\\")) {
		page->place = IN_MARKUP;
		scan_back(&line, "\";");
	}
	scan_back(&line, "\\n");
	text_add(&page->copied, line.at, scan_left(&line));
}

static void copy_data(struct page *page, struct scan line)
{
	bool is_last = scan_back(&line, "</script>");

	if (page->place == IN_OTHER_DATA && starts_trace(page, line))
		page->place = IN_TRACE;
	if (page->place == IN_TRACE) {
		page->has_trace = true;
		text_add(&page->copied, line.at, scan_left(&line));
	}
	if (is_last)
		page->place = IN_MARKUP;
}

static void copy_line(struct page *page)
{
	struct scan line =
		line_trimmed((struct scan){ page->line.at, page->line.at + page->line.count });

	page->line.count = 0;
	if (page->place == IN_STRING) {
		copy_string(page, line);
	} else if (page->place != IN_MARKUP) {
		copy_data(page, line);
	} else if (scan_find(&line, "<script class=\"trace-data\"") && scan_find(&line, ">")) {
		page->place = IN_OTHER_DATA;
		copy_data(page, line);
	} else if (scan_back(&line, "linuxPerfData = \"\\")) {
		page->place = IN_STRING;
		page->has_trace = true;
	}
}

static void copy_block(struct page *page, struct scan block)
{
	while (scan_left(&block)) {
		const char *feed = memchr(block.at, '\n', scan_left(&block));
		size_t length = (feed ?: block.end) - block.at;

		if (page->line.count > LINE_MAX_SIZE + COPY_SIZE) {
			/* The viewer and JSON have such lines, whose ends still matter. */
			memmove(page->line.at + LINE_MAX_SIZE,
				page->line.at + page->line.count - 64, 64);
			page->line.count = LINE_MAX_SIZE + 64;
		}
		text_add(&page->line, block.at, length);
		block.at += length + !!feed;
		if (feed) {
			copy_line(page);
			text_add(&page->copied, "\n", 1);
		}
	}
}

static struct error *copy_page(struct page *page, const struct source *source, struct spool *to)
{
	SCOPED(free) char *block = xcalloc(1, COPY_SIZE);

	for (uint64_t offset = 0; offset < source->size; offset += COPY_SIZE) {
		size_t size = MIN(source->size - offset, COPY_SIZE);

		TRY(source_read(source, offset, block, size));
		copy_block(page, (struct scan){ block, block + size });
		if (offset + size == source->size)
			copy_line(page);
		TRY(spool_write(to, page->copied.at, page->copied.count));
		page->copied.count = 0;
	}
	return page->has_trace
		       ? NULL
		       : error_new("it is a web page, but has no systrace data from the kernel");
}

struct error *html_copy(const struct source *source, struct scan head UNUSED, struct spool *to,
			struct recording *recording)
{
	SCOPED(free) struct page *page = NEW(struct page);

	page->names.names = recording->names;
	page->prefixes.names = &page->names;

	struct error *error = copy_page(page, source, to);

	if (!error && (page->place == IN_TRACE || page->place == IN_STRING))
		recording_damage(recording,
				 "the page ends within its trace data; what followed is missing");
	free(page->line.at);
	free(page->copied.at);
	return error;
}
