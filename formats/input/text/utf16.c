/* UTF-16, which is what a redirect in Windows PowerShell writes. */
#include "formats/input/text/unwrap.h"

#include "util/bytes.h"
#include "util/utf8.h"

/* Without a byte order mark, this many characters have to be ASCII. */
#define SAMPLE_UNITS 16

static bool starts_in(struct scan head, bool big_endian)
{
	if (scan_left(&head) >= 2 && load_u16(head.at, big_endian) == 0xfeff)
		return true;
	if (scan_left(&head) < 2 * SAMPLE_UNITS)
		return false;
	for (size_t i = 0; i < SAMPLE_UNITS; i++) {
		uint16_t unit = load_u16(head.at + 2 * i, big_endian);

		if (unit < '\t' || unit > '~')
			return false;
	}
	return true;
}

bool utf16_recognize(struct scan head)
{
	return starts_in(head, false) || starts_in(head, true);
}

/* HIGH is the first half of a pair, kept until the second comes, or 0. */
static char *put_unit(char *to, uint32_t unit, uint32_t *high)
{
	bool is_high = unit >> 10 == 0xd800 >> 10, is_low = unit >> 10 == 0xdc00 >> 10;
	uint32_t waiting = *high;

	*high = is_high ? unit : 0;
	if (waiting && is_low)
		return put_utf8(to, 0x10000 + ((waiting & 0x3ff) << 10 | (unit & 0x3ff)));
	if (waiting)
		to = put_utf8(to, REPLACEMENT);
	return is_high ? to : put_utf8(to, is_low ? REPLACEMENT : unit);
}

struct error *utf16_copy(const struct source *source, struct scan head, struct spool *to,
			 struct recording *recording UNUSED)
{
	bool big_endian = starts_in(head, true);
	SCOPED(free) char *block = xcalloc(1, COPY_SIZE);
	SCOPED(free) char *recoded = xcalloc(2, COPY_SIZE);
	uint32_t high = 0;

	for (uint64_t offset = 0; offset < source->size; offset += COPY_SIZE) {
		size_t size = MIN(source->size - offset, COPY_SIZE);
		char *end = recoded;

		TRY(source_read(source, offset, block, size));
		for (size_t i = 0; i + 1 < size; i += 2)
			end = put_unit(end, load_u16(block + i, big_endian), &high);
		TRY(spool_write(to, recoded, end - recoded));
	}
	return NULL;
}
