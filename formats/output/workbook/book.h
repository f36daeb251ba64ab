/*
 * What the sheets of a workbook share: styles, and ways to fill a cell. A sheet has to be filled
 * row by row, because in a large workbook each row leaves memory as soon as the next is begun.
 */
#ifndef FORMATS_OUTPUT_WORKBOOK_BOOK_H
#define FORMATS_OUTPUT_WORKBOOK_BOOK_H

#include <xlsxwriter.h>

#include "formats/output/document.h"

enum style {
	STYLE_NAME,
	STYLE_PARAGRAPH,
	STYLE_TITLE,
	STYLE_HEADING,
	STYLE_NOTE,
	STYLE_GOOD,
	STYLE_BAD,
	STYLE_NAME_HEADER,
	STYLE_NUMBER_HEADER,
	STYLE_ID,
	STYLE_WHOLE,
	STYLE_DECIMAL,
	STYLE_LOST,
	STYLE_WHOLE_AT_LEAST,
	STYLE_DECIMAL_AT_LEAST,
	STYLE_LABEL,
	STYLE_BAR,
	STYLE_INSTANT,
	STYLES
};

struct book {
	lxw_workbook *workbook;
	lxw_format *styles[STYLES];
	lxw_error failure; /* the first */
};

struct book_sheet {
	struct book *book;
	lxw_worksheet *worksheet;
};

/* How the amounts of a quantity stand in cells. */
struct cell_unit {
	const char *name; /* "" for a count */
	double divisor;
	enum style style;
};

extern const struct cell_unit cell_units[];

void book_add_styles(struct book *book);
/*
 * Ends the program if an allocation has failed. The library often goes on without what it could not
 * allocate, and only errno shows that.
 */
void book_check_memory(void);
/* Notes the result of a call to the library, and checks the memory. */
void book_check(struct book *book, lxw_error result);
/* False, and the book has failed, if the sheet cannot be added. */
bool book_add_sheet(struct book *book, const char *name, struct book_sheet *ret);

/* A lower bound stays a number, and only its format shows the sign. */
enum style style_at_least(enum style style, bool is_lower_bound);

/* Raw TEXT as the library may be given it: escaped, and not too long. The caller frees it. */
char *book_text(const char *text);
/* A text cell, whatever the raw TEXT looks like. */
void sheet_put_text(const struct book_sheet *sheet, size_t row, size_t column, const char *text,
		    enum style style);
/* The same, merged with the cells below it up to LAST_ROW. No row before that can follow. */
void sheet_put_tall_text(const struct book_sheet *sheet, size_t row, size_t last_row, size_t column,
			 const char *text, enum style style);
void sheet_put_number(const struct book_sheet *sheet, size_t row, size_t column, double number,
		      enum style style);
/* In the quantity's unit. NAN leaves the cell empty. */
void sheet_put_amount(const struct book_sheet *sheet, size_t row, size_t column, double amount,
		      enum quantity quantity);

void summary_sheet_write(struct book *book, const struct document *document);
void section_sheet_write(struct book *book, const struct section *section);
void data_sheet_write(struct book *book, const struct data_table *table);

#endif
