#include "formats/input/sheet.h"

#include "util/bytes.h"
#include "util/utf8.h"

static const char *const spaces[] = { " ",	"\t",	  "\n",	    "\u00a0",
				      "\u202f", "\u2009", "\u200b", "\ufeff" };

static void add_code(struct text *text, uint32_t code)
{
	char bytes[4];

	if (!code || (code >= 0xd800 && code <= 0xdfff))
		code = REPLACEMENT;
	text_add(text, bytes, put_utf8(bytes, code) - bytes);
}

static void decode_utf16(const char *bytes, size_t size, bool big_endian, struct text *text)
{
	for (size_t i = 0; i + 2 <= size; i += 2) {
		uint32_t code = load_u16(bytes + i, big_endian);
		uint32_t next = i + 4 <= size ? load_u16(bytes + i + 2, big_endian) : 0;

		if (code >> 10 == 0xd800 >> 10 && next >> 10 == 0xdc00 >> 10) {
			code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
			i += 2;
		}
		add_code(text, code);
	}
}

static size_t utf8_length(const uint8_t *bytes, size_t size)
{
	size_t length = bytes[0] < 0x80 ? 1 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;

	if (!bytes[0] || length > size || (length > 1 && (bytes[0] < 0xc2 || bytes[0] > 0xf4)))
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
	}
	return length;
}

static bool decode_bytes(const char *bytes, size_t size, struct text *text)
{
	/* Where Windows-1252 differs from Latin-1: 0x80 to 0x9f. */
	static const uint16_t windows[32] = {
		0x20ac, 0,	0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021,
		0x02c6, 0x2030, 0x0160, 0x2039, 0x0152, 0,	0x017d, 0,
		0,	0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
		0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0,	0x017e, 0x0178,
	};
	bool valid = true;

	for (size_t i = 0; i < size;) {
		uint8_t byte = bytes[i];
		size_t length = utf8_length((const uint8_t *)bytes + i, size - i);

		if (length)
			text_add(text, bytes + i, length);
		else
			add_code(text, byte >= 0x80 && byte < 0xa0 ? windows[byte - 0x80] : byte);
		valid &= length > 0;
		i += MAX(length, 1);
	}
	return valid;
}

/* Also drops the byte order mark, and the end-of-file mark of DOS. Returns whether it had a BOM. */
static bool unify_line_ends(struct text *text, size_t start)
{
	char *to = text->at + start;
	const char *body = text_after(to, "\ufeff");

	for (const char *from = body ? body : to; *from; from++) {
		if (*from != '\r' && !(*from == '\x1a' && !from[1]))
			*to++ = *from;
		else if (from[1] != '\n' && from[1] != '\r')
			*to++ = '\n';
	}
	*to = '\0';
	text->count = to - text->at;
	return body;
}

bool sheet_decode(const char *bytes, size_t size, struct text *text)
{
	size_t start = text->count;
	uint16_t first = size >= 2 ? load_u16(bytes, true) : 0x2020;
	bool plain = false;

	text_add(text, "", 0);
	if (first == 0xfeff || first < 0x100)
		decode_utf16(bytes, size, true, text);
	else if (first == 0xfffe || !(first & 0xff))
		decode_utf16(bytes, size, false, text);
	else
		plain = decode_bytes(bytes, size, text);
	return !unify_line_ends(text, start) && plain;
}

static size_t space_at(const char *text)
{
	for (size_t i = 0; i < COUNT_OF(spaces); i++) {
		if (*text == *spaces[i] && text_after(text, spaces[i]))
			return strlen(spaces[i]);
	}
	return 0;
}

char *sheet_trim(char *text)
{
	while (space_at(text))
		text += space_at(text);

	char *end = text;

	for (char *at = text; *at;) {
		size_t space = space_at(at);

		at += MAX(space, 1);
		end = space ? end : at;
	}
	*end = '\0';
	return text;
}

/* Copies a quoted part from *FROM, which is at its opening quote, to TO, and returns TO's end. */
static char *unquote(struct sheet *sheet, char **from, char *to)
{
	char *at = *from + 1;

	for (; *at && (*at != '"' || at[1] == '"'); at++) {
		at += *at == '"';
		sheet->next_line += *at == '\n';
		*to++ = *at;
	}
	sheet->open_quote = !*at;
	*from = at + !sheet->open_quote;
	return to;
}

bool sheet_next(struct sheet *sheet)
{
	char stop = sheet->separator;

	if (!*sheet->at)
		return false;
	sheet->line = sheet->next_line++;
	for (sheet->cell_count = 0; stop == sheet->separator;) {
		char *cell = sheet->at, *to = cell, *from = cell + strspn(cell, " ");

		if (*from == '"')
			to = unquote(sheet, &from, to);
		while (*from && *from != '\n' && *from != sheet->separator)
			*to++ = *from++;
		stop = *from;
		sheet->at = from + (stop != '\0');
		*to = '\0';
		if (sheet->cell_count < SHEET_COLUMNS_MAX)
			sheet->cells[sheet->cell_count++] = sheet_trim(cell);
	}
	return true;
}

char sheet_decimal_mark(const char *number)
{
	const char *point = strrchr(number, '.'), *comma = strrchr(number, ',');

	if (point && comma)
		return point > comma ? '.' : ',';

	const char *last = point ? point : comma;

	if (!last)
		return 0;
	if (strchr(number, *last) != last)
		return point ? ',' : '.';

	bool could_group = last > number && last <= number + 3 && *number != '0' &&
			   strspn(last + 1, "0123456789") == 3 && !last[4];

	return could_group ? 0 : *last;
}

struct error *sheet_number(const char *number, char mark, struct text *text)
{
	char own_mark = sheet_decimal_mark(number);
	bool in_fraction = false;

	mark = own_mark ? own_mark : mark;
	if (!mark && strpbrk(number, ".,"))
		return error_new(
			"'%s' could hold a decimal mark or a thousands separator: write it "
			"with none, or with a fourth decimal",
			number);
	text_add(text, "", 0);
	for (const char *at = number; *at; at++) {
		size_t gap = *at != mark && strchr(".,'", *at) ? 1
			     : text_after(at, "\u2019")	       ? 3
							       : space_at(at);

		/* A separator that is out of place stays, and so the number is refused later. */
		if (gap && at > number && !in_fraction && strspn(at + gap, "0123456789") == 3) {
			at += gap - 1;
			continue;
		}
		if (*at == '.' && mark != '.')
			return error_new("'%s' is not a number", number);
		in_fraction |= *at == mark;
		text_add(text, *at == mark ? "." : at, 1);
	}
	return NULL;
}
