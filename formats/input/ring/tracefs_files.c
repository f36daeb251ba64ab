/* The two small text files that describe a ring buffer: header_page, and a CPU's stats. */
#include "formats/input/ring/ring.h"

#include <inttypes.h>

#include "util/number.h"

/* The number after the first KEY at or past FROM; 0 if there is none. FROM may be NULL. */
static uint64_t number_after(const char *from, const char *key)
{
	const char *at = from ? strstr(from, key) : NULL;
	uint64_t number = 0;

	if (at) {
		at += strlen(key);
		at += strspn(at, " ");
		number_scan(&at, at + strlen(at), 10, &number);
	}
	return number;
}

struct error *page_layout_parse(const char *text, size_t size, struct page_layout *layout)
{
	SCOPED(free) char *copy = xstrndup(text, size);
	const char *data = strstr(copy, " data;");
	uint64_t long_size = number_after(strstr(copy, " commit;"), "size:");
	uint64_t offset = number_after(data, "offset:"), room = number_after(data, "size:");

	if ((long_size != 4 && long_size != 8) || offset < 8 + long_size || offset > 64 ||
	    room < 64)
		return error_new("header_page does not describe a page of the ring buffer");
	if (room > PAGE_MAX_SIZE - offset)
		return error_new("pages of over %" PRIu64 " bytes pass the limit of %d", room,
				 PAGE_MAX_SIZE);
	layout->long_size = long_size;
	layout->data_offset = offset;
	layout->page_size = offset + room;
	return NULL;
}

void buffer_stats_parse(const char *text, size_t size, struct buffer_stats *stats)
{
	SCOPED(free) char *lines = xasprintf("\n%.*s", (int)MIN(size, 4096), text);

	stats->entries = number_after(lines, "\nentries:");
	stats->read = number_after(lines, "\nread events:");
	stats->overrun = number_after(lines, "\noverrun:");
	stats->commit_overrun = number_after(lines, "\ncommit overrun:");
	stats->dropped = number_after(lines, "\ndropped events:");
}
