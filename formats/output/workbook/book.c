#ifdef HAVE_XLSXWRITER
#include "formats/output/workbook/book.h"

#include <errno.h>
#include <math.h>

#include "util/number.h"
#include "util/text.h"

/* A cell holds 32,767 characters, and the library counts them after our escapes. */
#define CELL_TEXT_MAX 32000
#define MARGIN_INCHES 0.5

const struct cell_unit cell_units[] = {
	[QUANTITY_NS] = { "ms", NS_PER_MS, STYLE_DECIMAL },
	[QUANTITY_COUNT] = { "", 1, STYLE_WHOLE },
	[QUANTITY_BYTES] = { "KiB", 1024, STYLE_DECIMAL },
	[QUANTITY_KHZ] = { "MHz", 1000, STYLE_DECIMAL },
	[QUANTITY_MICROJOULES] = { "mJ", 1000, STYLE_DECIMAL },
	[QUANTITY_NUMBER] = { "", 1, STYLE_DECIMAL },
};

/* The number format "@" keeps a name text even after someone has edited its cell. */
static const struct look {
	const char *number_format;
	double size;
	lxw_color_t colour, background;
	uint8_t alignment, indent;
	bool bold, wraps;
} looks[STYLES] = {
	[STYLE_NAME] = { "@", .indent = 1 },
	[STYLE_PARAGRAPH] = { .wraps = true },
	[STYLE_TITLE] = { "@", .size = 16, .bold = true },
	[STYLE_HEADING] = { .size = 12, .colour = 0x0b4f7c, .bold = true },
	[STYLE_NOTE] = { .colour = 0x555b63, .wraps = true },
	[STYLE_GOOD] = { .colour = 0x00694d, .bold = true },
	[STYLE_BAD] = { .colour = 0xa84300, .bold = true },
	[STYLE_NAME_HEADER] = { "@", .background = 0xe4ebf2, .indent = 1, .bold = true },
	[STYLE_NUMBER_HEADER] = { "@", .background = 0xe4ebf2, .alignment = LXW_ALIGN_RIGHT,
				  .bold = true },
	[STYLE_ID] = { "0" },
	[STYLE_WHOLE] = { "#,##0" },
	[STYLE_DECIMAL] = { "#,##0.000" },
	[STYLE_LOST] = { "#,##0.000", .background = 0xfbe0c8 },
	[STYLE_WHOLE_AT_LEAST] = { "\"≥ \"#,##0" },
	[STYLE_DECIMAL_AT_LEAST] = { "\"≥ \"#,##0.000" },
	[STYLE_BAR] = { "@", .size = 9, .colour = 0x0072b2, .indent = 1 },
	[STYLE_LABEL] = { .bold = true, .wraps = true },
	[STYLE_INSTANT] = { "0.000000" },
};

static void apply_look(lxw_format *format, const struct look *look)
{
	if (look->number_format)
		format_set_num_format(format, look->number_format);
	if (look->size)
		format_set_font_size(format, look->size);
	if (look->colour)
		format_set_font_color(format, look->colour);
	if (look->background)
		format_set_bg_color(format, look->background);
	if (look->alignment)
		format_set_align(format, look->alignment);
	if (look->indent)
		format_set_indent(format, look->indent);
	if (look->bold)
		format_set_bold(format);
	if (look->wraps) {
		format_set_text_wrap(format);
		format_set_align(format, LXW_ALIGN_VERTICAL_TOP);
	}
}

void book_add_styles(struct book *book)
{
	for (size_t i = 0; i < STYLES; i++) {
		book->styles[i] = workbook_add_format(book->workbook);
		if (book->styles[i])
			apply_look(book->styles[i], &looks[i]);
		else
			book_check(book, LXW_ERROR_MEMORY_MALLOC_FAILED);
	}
}

void book_check_memory(void)
{
	if (errno == ENOMEM)
		out_of_memory();
}

void book_check(struct book *book, lxw_error result)
{
	book_check_memory();
	if (!book->failure)
		book->failure = result;
}

enum style style_at_least(enum style style, bool is_lower_bound)
{
	if (!is_lower_bound)
		return style;
	return style == STYLE_WHOLE ? STYLE_WHOLE_AT_LEAST : STYLE_DECIMAL_AT_LEAST;
}

bool book_add_sheet(struct book *book, const char *name, struct book_sheet *ret)
{
	*ret = (struct book_sheet){ book, workbook_add_worksheet(book->workbook, name) };
	if (!ret->worksheet) {
		book_check(book, LXW_ERROR_MEMORY_MALLOC_FAILED);
		return false;
	}
	worksheet_set_landscape(ret->worksheet);
	worksheet_set_margins(ret->worksheet, MARGIN_INCHES, MARGIN_INCHES, MARGIN_INCHES,
			      MARGIN_INCHES);
	return true;
}

/* Spreadsheets read "_x0041_" as "A", and the library does not guard against that. */
static bool looks_like_escape(const char *text)
{
	return text_after(text, "_x") && strspn(text + 2, "0123456789abcdefABCDEF") == 4 &&
	       text[6] == '_';
}

char *book_text(const char *text)
{
	SCOPED(free) char *escaped = text_escaped(text);
	struct text cell = { 0 };

	text_add(&cell, "", 0);
	for (const char *at = escaped; *at; at++) {
		if (cell.count >= CELL_TEXT_MAX && (*at & 0xc0) != 0x80) {
			text_printf(&cell, "…");
			break;
		}
		if (looks_like_escape(at))
			text_printf(&cell, "_x005F");
		text_add(&cell, at, 1);
	}
	return cell.at;
}

void sheet_put_text(const struct book_sheet *sheet, size_t row, size_t column, const char *text,
		    enum style style)
{
	SCOPED(free) char *cell = book_text(text);

	book_check(sheet->book, worksheet_write_string(sheet->worksheet, row, column, cell,
						       sheet->book->styles[style]));
}

void sheet_put_tall_text(const struct book_sheet *sheet, size_t row, size_t last_row, size_t column,
			 const char *text, enum style style)
{
	SCOPED(free) char *cell = book_text(text);

	book_check(sheet->book, worksheet_merge_range(sheet->worksheet, row, column, last_row,
						      column, cell, sheet->book->styles[style]));
}

void sheet_put_number(const struct book_sheet *sheet, size_t row, size_t column, double number,
		      enum style style)
{
	book_check(sheet->book, worksheet_write_number(sheet->worksheet, row, column, number,
						       sheet->book->styles[style]));
}

void sheet_put_amount(const struct book_sheet *sheet, size_t row, size_t column, double amount,
		      enum quantity quantity)
{
	const struct cell_unit *unit = &cell_units[quantity];

	if (!isnan(amount))
		sheet_put_number(sheet, row, column, amount / unit->divisor, unit->style);
}
#endif
