/*
 * glibc loads most of iconv's converters as modules, which a static program on a board does not
 * have. UTF-8, UCS-2 and WCHAR_T are built in, so those are used wherever they can do the job.
 */
#include "util/encoding.h"

#include <errno.h>
#include <iconv.h>
#include <sys/auxv.h>

#include "util/bytes.h"

#define NO_CONVERTER ((iconv_t)-1)

static void converter_scope_end(iconv_t *converter)
{
	if (*converter != NO_CONVERTER)
		iconv_close(*converter);
}

/* Appends BYTES up to the first that CONVERTER rejects, and returns how many it accepted. */
static size_t convert(iconv_t converter, const void *bytes, size_t size, struct text *text)
{
	char *from = (char *)bytes;
	size_t left = size;

	for (bool more = true; more;) {
		char block[4096], *to = block;
		size_t room = sizeof(block);

		more = iconv(converter, &from, &left, &to, &room) == (size_t)-1 && errno == E2BIG;
		text_add(text, block, to - block);
	}
	return size - left;
}

/* UTF-16 is UCS-2, plus pairs of surrogates for the characters past U+FFFF. */
static bool decode_utf16(bool big_endian, const char *bytes, size_t size, struct text *text)
{
	SCOPED(converter) iconv_t ucs2 = iconv_open("UTF-8", big_endian ? "UCS-2BE" : "UCS-2LE");
	SCOPED(converter) iconv_t wide = iconv_open("UTF-8", "WCHAR_T");
	size_t at = 0;
	bool valid = size % 2 == 0;

	while ((at += convert(ucs2, bytes + at, size - at, text)) + 2 <= size) {
		unsigned int high = load_u16(bytes + at, big_endian) - 0xd800;
		unsigned int low =
			at + 4 <= size ? load_u16(bytes + at + 2, big_endian) - 0xdc00U : ~0U;
		bool is_pair = high < 0x400 && low < 0x400;
		wchar_t character = is_pair ? 0x10000 + (high << 10 | low) : 0xfffd;

		convert(wide, &character, sizeof(character), text);
		at += is_pair ? 4 : 2;
		valid &= is_pair;
	}
	return valid;
}

static iconv_t open_windows_1252(void)
{
#ifdef __GLIBC__
	/* A static program can crash on the modules of another glibc, so it must not load any. */
	if (!getauxval(AT_BASE))
		return NO_CONVERTER;
#endif
	return iconv_open("UTF-8", "CP1252");
}

static bool decode_utf8(const char *bytes, size_t size, struct text *text)
{
	SCOPED(converter) iconv_t utf8 = iconv_open("UTF-8", "UTF-8");
	size_t at = convert(utf8, bytes, size, text);

	if (at == size)
		return true;

	SCOPED(converter) iconv_t windows = open_windows_1252();
	SCOPED(converter) iconv_t wide = iconv_open("UTF-8", "WCHAR_T");

	while (at < size) {
		uint8_t byte = bytes[at++];
		/* From 0xa0 on, a byte of Windows-1252 is the number of its character. */
		wchar_t character = byte >= 0xa0 ? byte : 0xfffd;

		if (windows == NO_CONVERTER || !convert(windows, &byte, 1, text))
			convert(wide, &character, sizeof(character), text);
		at += convert(utf8, bytes + at, size - at, text);
	}
	return false;
}

bool encoding_decode(enum encoding encoding, const char *bytes, size_t size, struct text *text)
{
	if (encoding == ENCODING_UTF8)
		return decode_utf8(bytes, size, text);
	return decode_utf16(encoding == ENCODING_UTF16BE, bytes, size, text);
}
