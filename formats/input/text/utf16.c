/* UTF-16, which is what a redirect in Windows PowerShell writes. */
#include "formats/input/text/unwrap.h"

#include "util/bytes.h"
#include "util/encoding.h"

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

static bool starts_surrogate_pair(uint16_t unit)
{
	return unit >= 0xd800 && unit < 0xdc00;
}

struct error *utf16_copy(const struct source *source, struct scan head, struct spool *to,
			 struct recording *recording UNUSED)
{
	bool big_endian = starts_in(head, true);
	SCOPED(free) char *block = xcalloc(1, COPY_SIZE);
	SCOPED(free) struct text text = { 0 };

	for (uint64_t offset = 0, size; offset < source->size; offset += size) {
		size = MIN(source->size - offset, COPY_SIZE);
		TRY(source_read(source, offset, block, size));
		/* The two halves of a character have to be decoded together. */
		if (size == COPY_SIZE &&
		    starts_surrogate_pair(load_u16(block + size - 2, big_endian)))
			size -= 2;
		text.count = 0;
		encoding_decode(big_endian ? ENCODING_UTF16BE : ENCODING_UTF16LE, block, size,
				&text);
		TRY(spool_write(to, text.at, text.count));
	}
	return NULL;
}
