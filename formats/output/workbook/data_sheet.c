/* A sheet of plain rows, under frozen headings that sort and filter them. */
#ifdef HAVE_XLSXWRITER
#include <math.h>

#include "formats/output/workbook/book.h"
#include "util/text.h"

#define NUMBER_WIDTH 14
#define TEXT_WIDTH_MAX 50
/* Room in a heading for the button of its filter. */
#define BUTTON_WIDTH 4

static void write_column(const struct book_sheet *sheet, const struct data_table *table,
			 size_t column, size_t rows)
{
	size_t width = 0;

	for (size_t row = 0; row < rows; row++) {
		const struct data_cell *cell = &table->cells.at[row * table->column_count + column];

		if (cell->text) {
			sheet_put_text(sheet, row, column, cell->text,
				       row ? STYLE_NAME : STYLE_NAME_HEADER);
			width = MAX(width, strlen(cell->text) + BUTTON_WIDTH);
		} else if (!isnan(cell->number)) {
			sheet_put_number(sheet, row, column, cell->number, STYLE_DECIMAL);
			width = MAX(width, NUMBER_WIDTH + (fabs(cell->number) < 1e7 ? 0 : 6));
		}
	}
	worksheet_set_column(sheet->worksheet, column, column, MIN(width, TEXT_WIDTH_MAX), NULL);
}

void data_sheet_write(struct book *book, const struct data_table *table)
{
	size_t rows = table->cells.count / table->column_count;
	struct book_sheet sheet;

	if (!book_add_sheet(book, table->name, &sheet))
		return;
	for (size_t column = 0; column < table->column_count; column++)
		write_column(&sheet, table, column, rows);
	worksheet_freeze_panes(sheet.worksheet, 1, 0);
	worksheet_repeat_rows(sheet.worksheet, 0, 0);
	worksheet_fit_to_pages(sheet.worksheet, 1, 0);
	book_check(book,
		   worksheet_autofilter(sheet.worksheet, 0, 0, rows - 1, table->column_count - 1));
}
#endif
