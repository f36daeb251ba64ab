#include "util/text.h"

void text_add(struct text *text, const char *bytes, size_t length)
{
	VECTOR_RESERVE(text, length + 1);
	if (length)
		memcpy(text->at + text->count, bytes, length);
	text->count += length;
	text->at[text->count] = '\0';
}

static PRINTF_LIKE(2, 0) void add_formatted(struct text *text, const char *format,
					    va_list arguments)
{
	SCOPED(free) char *piece = xvasprintf(format, arguments);

	text_add(text, piece, strlen(piece));
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	add_formatted(text, format, arguments);
	va_end(arguments);
}

void text_list(struct text *text, const char *format, ...)
{
	va_list arguments;

	if (text->count)
		text_add(text, ", ", 2);
	va_start(arguments, format);
	add_formatted(text, format, arguments);
	va_end(arguments);
}

/* The length of the valid UTF-8 sequence at TEXT, or 0. */
static size_t decode(const char *text, uint32_t *ret)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;
	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;

	*ret = bytes[0];
	if (bytes[0] < 0x80)
		return 1;
	if (bytes[0] < 0xc2 || bytes[0] > 0xf4)
		return 0;
	*ret &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*ret = *ret << 6 | (bytes[i] & 0x3f);
	}
	if (*ret < smallest[length] || *ret > 0x10ffff || (*ret >= 0xd800 && *ret <= 0xdfff))
		return 0;
	return length;
}

/* The length of the character at TEXT, or 0 if its first byte has to be escaped. */
static size_t plain_length(const char *text)
{
	uint32_t code;
	size_t length = decode(text, &code);
	bool control = code < 0x20 || (code >= 0x7f && code <= 0x9f);
	/*
	 * These characters break a line or reverse its direction, and XML does not allow the last
	 * two.
	 */
	bool layout = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069) ||
		      code == 0xfffe || code == 0xffff;

	return control || layout || code == '\\' ? 0 : length;
}

void text_add_escaped(struct text *text, const char *name)
{
	static const char hex[] = "0123456789abcdef";

	text_add(text, "", 0);
	while (*name) {
		unsigned char byte = *name;
		size_t length = plain_length(name);

		if (length)
			text_add(text, name, length);
		else
			text_add(text, (char[]){ '\\', 'x', hex[byte >> 4], hex[byte & 15] }, 4);
		name += MAX(length, 1);
	}
}

void text_add_quoted(struct text *text, const char *word)
{
	text_add(text, "'", 1);
	for (; *word; word++) {
		if (*word == '\'')
			text_printf(text, "'\"'\"'");
		else
			text_add(text, word, 1);
	}
	text_add(text, "'", 1);
}

char *text_escaped(const char *name)
{
	struct text text = { 0 };

	text_add_escaped(&text, name ? name : "");
	return text.at;
}

static size_t code_width(uint32_t code)
{
	static const uint32_t wide[][2] = {
		{ 0x1100, 0x115f }, { 0x2e80, 0xa4cf }, { 0xac00, 0xd7a3 },   { 0xf900, 0xfaff },
		{ 0xff00, 0xff60 }, { 0xffe0, 0xffe6 }, { 0x1f300, 0x1faff }, { 0x20000, 0x3fffd },
	};

	if (code >= 0x300 && code <= 0x36f)
		return 0;
	for (size_t i = 0; i < COUNT_OF(wide) && code >= wide[i][0]; i++) {
		if (code <= wide[i][1])
			return 2;
	}
	return 1;
}

static const char *next_character(const char *text, uint32_t *code)
{
	size_t length = decode(text, code);

	return text + MAX(length, 1);
}

static bool is_space(uint32_t code)
{
	return code == ' ' || code == 0xa0 || code == 0x1680 ||
	       (code >= 0x2000 && code <= 0x200b) || code == 0x202f || code == 0x205f ||
	       code == 0x3000 || code == 0xfeff;
}

bool text_needs_apostrophe(const char *text)
{
	uint32_t code;

	/* An import may trim the spaces before it looks for a formula. */
	do
		text = next_character(text, &code);
	while (is_space(code));
	/* East Asian spreadsheets take the full-width forms of ASCII for the plain ones. */
	if (code >= 0xff01 && code <= 0xff5e)
		code -= 0xff01 - '!';
	return code == '=' || code == '+' || code == '-' || code == '@' || code == '\'';
}

size_t text_width(const char *text)
{
	size_t width = 0;
	uint32_t code;

	while (*text) {
		text = next_character(text, &code);
		width += code_width(code);
	}
	return width;
}

bool text_matches(const char *pattern, const char *text)
{
	/*
	 * After a mismatch, only the latest star needs to match more text, which bounds the work.
	 */
	const char *after_star = NULL, *star_end = NULL;
	uint32_t code;

	while (*text) {
		if (*pattern == '*') {
			after_star = ++pattern;
			star_end = text;
		} else if (*pattern == '?') {
			pattern++;
			text = next_character(text, &code);
		} else if (*pattern == *text) {
			pattern++;
			text++;
		} else if (after_star) {
			pattern = after_star;
			text = star_end = next_character(star_end, &code);
		} else {
			return false;
		}
	}
	return !pattern[strspn(pattern, "*")];
}

char *path_join(const char *folder, const char *name)
{
	return xasprintf("%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
}
