#include "formats/sheet/saved_text.h"

#include "util/bytes.h"
#include "util/encoding.h"

static const char *const spaces[] = { " ",	"\t",	  "\n",	    "\u00a0",
				      "\u202f", "\u2009", "\u200b", "\ufeff" };

#define DOS_END_OF_FILE '\x1a'

/* These files start with ASCII, so UTF-16 with no byte order mark has a NUL in its first pair. */
static enum encoding encoding_of(const char *bytes, size_t size)
{
	if (size < 2)
		return ENCODING_UTF8;

	uint16_t first = load_u16(bytes, true);

	if (first == 0xfeff || first < 0x100)
		return ENCODING_UTF16BE;
	return first == 0xfffe || !(first & 0xff) ? ENCODING_UTF16LE : ENCODING_UTF8;
}

/* Appends the text from AT to END, where a NUL follows it, with one LF for each line end. */
static void add_lines(struct text *text, const char *at, const char *end)
{
	text_add(text, "", 0);
	for (; at < end; at++) {
		if (!*at)
			text_printf(text, REPLACEMENT_CHARACTER);
		else if (*at != '\r' && !(*at == DOS_END_OF_FILE && at + 1 == end))
			text_add(text, at, 1);
		else if (at[1] != '\n' && at[1] != '\r')
			text_add(text, "\n", 1);
	}
}

bool saved_text_decode(const char *bytes, size_t size, struct text *text)
{
	SCOPED(free) struct text decoded = { 0 };
	enum encoding encoding = encoding_of(bytes, size);
	bool valid = encoding_decode(encoding, bytes, size, &decoded);
	const char *after_mark = text_after(decoded.at, "\ufeff");

	add_lines(text, after_mark ?: decoded.at, decoded.at + decoded.count);
	return encoding == ENCODING_UTF8 && valid && !after_mark &&
	       strlen(decoded.at) == decoded.count;
}

size_t saved_text_space(const char *text)
{
	for (size_t i = 0; i < COUNT_OF(spaces); i++) {
		if (*text == *spaces[i] && text_after(text, spaces[i]))
			return strlen(spaces[i]);
	}
	return 0;
}

char *saved_text_trim(char *text)
{
	while (saved_text_space(text))
		text += saved_text_space(text);

	char *end = text;

	for (char *at = text; *at;) {
		size_t space = saved_text_space(at);

		at += MAX(space, 1);
		end = space ? end : at;
	}
	*end = '\0';
	return text;
}
