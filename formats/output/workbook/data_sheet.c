/* A sheet of plain rows, under frozen headings that sort and filter them. */
#ifdef HAVE_XLSXWRITER
#include <math.h>

#include "formats/output/workbook/book.h"
#include "util/text.h"

#define NUMBER_WIDTH 14
#define TEXT_WIDTH_MAX 50
/* Room in a heading for the button of its filter. */
#define BUTTON_WIDTH 4

/* Returns the width that the cell needs. */
static size_t write_cell(const struct book_sheet *sheet, const struct data_table *table, size_t row,
			 size_t column)
{
	const struct data_cell *cell = &table->cells.at[row * table->column_count + column];

	if (cell->text) {
		sheet_put_text(sheet, row, column, cell->text,
			       row ? STYLE_NAME : STYLE_NAME_HEADER);
		return MIN(strlen(cell->text) + BUTTON_WIDTH, TEXT_WIDTH_MAX);
	}
	if (isnan(cell->number))
		return 0;
	sheet_put_number(sheet, row, column, cell->number, STYLE_DECIMAL);
	return NUMBER_WIDTH + (fabs(cell->number) < 1e7 ? 0 : 6);
}

void data_sheet_write(struct book *book, const struct data_table *table)
{
	size_t rows = table->cells.count / table->column_count;
	SCOPED(free) size_t *widths = xcalloc(table->column_count, sizeof(*widths));
	struct book_sheet sheet;

	if (!book_add_sheet(book, table->name, &sheet))
		return;
	for (size_t row = 0; row < rows; row++) {
		for (size_t column = 0; column < table->column_count; column++) {
			size_t width = write_cell(&sheet, table, row, column);

			widths[column] = MAX(widths[column], width);
		}
	}
	for (size_t column = 0; column < table->column_count; column++)
		worksheet_set_column(sheet.worksheet, column, column, widths[column], NULL);
	worksheet_freeze_panes(sheet.worksheet, 1, 0);
	worksheet_repeat_rows(sheet.worksheet, 0, 0);
	worksheet_fit_to_pages(sheet.worksheet, 1, 0);
	book_check(book,
		   worksheet_autofilter(sheet.worksheet, 0, 0, rows - 1, table->column_count - 1));
}
#endif
