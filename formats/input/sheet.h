/* Text and CSV as editors and spreadsheets save them, in any country. */
#ifndef FORMATS_INPUT_SHEET_H
#define FORMATS_INPUT_SHEET_H

#include "util/error.h"
#include "util/text.h"

#define SHEET_COLUMNS_MAX 64

/*
 * Appends BYTES as UTF-8 with LF line ends, from UTF-8, UTF-16 or Windows-1252. Returns whether
 * they were UTF-8 with no byte order mark. A NUL becomes U+FFFD.
 */
bool sheet_decode(const char *bytes, size_t size, struct text *text);
/* Cuts white space, no-break spaces too, off both ends, in place. */
char *sheet_trim(char *text);

/* Set `at`, `separator`, and `next_line` to 1. It cuts the text up in place. */
struct sheet {
	char *at;
	char separator;
	size_t line, next_line; /* where the row starts, and the next one */
	const char *cells[SHEET_COLUMNS_MAX]; /* trimmed */
	size_t cell_count;
	bool open_quote; /* the row's last cell has no closing quote */
};

/* False at the end. Cells past SHEET_COLUMNS_MAX are dropped. */
bool sheet_next(struct sheet *sheet);

/* "" past the row's end. */
static inline const char *sheet_cell(const struct sheet *sheet, size_t column)
{
	return column < sheet->cell_count ? sheet->cells[column] : "";
}

/* The decimal mark that NUMBER has to have, or 0 if it could be either, as in "1,234" and "12". */
char sheet_decimal_mark(const char *number);
/*
 * Appends NUMBER with a decimal point and with no thousands separators. MARK decides where the
 * number itself does not; if that is 0 too, the number is refused.
 */
struct error *sheet_number(const char *number, char mark, struct text *text) MUST_CHECK;

#endif
