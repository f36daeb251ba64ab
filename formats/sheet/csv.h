/* Splits CSV into rows and cells. */
#ifndef FORMATS_SHEET_CSV_H
#define FORMATS_SHEET_CSV_H

#include <stdbool.h>
#include <stddef.h>

#define CSV_COLUMNS_MAX 64

/* To start, set `at` and `separator`, and `next_line` to 1. The text is cut up in place. */
struct csv_reader {
	char *at;
	char separator;
	size_t line, next_line; /* the lines on which this row and the next one start */
	const char *cells[CSV_COLUMNS_MAX]; /* trimmed */
	size_t cell_count;
	bool open_quote; /* The row's last cell has no closing quote. */
};

/* Reads a row, or returns false at the end. Cells past CSV_COLUMNS_MAX are dropped. */
bool csv_next_row(struct csv_reader *csv);

/* A cell past the end of the row is empty. */
static inline const char *csv_cell(const struct csv_reader *csv, size_t column)
{
	return column < csv->cell_count ? csv->cells[column] : "";
}

/* A title, notes or a "sep=" line may stand above the header. */
#define CSV_HEADER_LINES 20
#define CSV_HEADER_BYTES 8192

struct csv_header {
	char separator;
	size_t columns[CSV_COLUMNS_MAX]; /* of each name; one that is missing gives empty cells */
	size_t width;
	size_t line, end; /* its number, and the offset that follows it */
};

/* Finds the line of TEXT that has the first NEEDED of COUNT NAMES, in any order and letter case. */
bool csv_find_header(const char *text, const char *const *names, size_t count, size_t needed,
		     struct csv_header *header);

#endif
