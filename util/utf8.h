#ifndef UTIL_UTF8_H
#define UTIL_UTF8_H

#include <stdint.h>

/* Stands for a character that cannot be decoded. */
#define REPLACEMENT 0xfffd

/* Writes up to four bytes, and returns their end. */
static inline char *put_utf8(char *to, uint32_t code)
{
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*to++ = (char)(leads[more] | code >> 6 * more);
	while (more--)
		*to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return to;
}

#endif
