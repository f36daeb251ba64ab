/* The first sheet: a page of findings, which is what gets printed, and below it the lists. */
#ifdef HAVE_XLSXWRITER
#include "formats/output/workbook/book.h"
#include "util/number.h"
#include "util/text.h"

#define LAST_COLUMN 6
#define FIRST_WIDTH 34
#define OTHER_WIDTH 19
#define LINE_POINTS 15
#define ROW_LINES_MAX 27
#define BAR_BLOCKS 40
/* More rows than this fit better on a page that stands upright. */
#define LANDSCAPE_ROWS 48

struct summary {
	struct book_sheet sheet;
	size_t row;
};

static void add_line(struct summary *summary, const char *text, enum style style)
{
	sheet_put_text(&summary->sheet, summary->row++, 0, text, style);
}

static void add_heading(struct summary *summary, const char *text)
{
	summary->row++;
	add_line(summary, text, STYLE_HEADING);
}

/* From COLUMN to the last. A row of merged cells does not grow by itself. */
static void add_paragraph(struct summary *summary, size_t column, const char *text)
{
	const struct book_sheet *sheet = &summary->sheet;
	size_t width = (LAST_COLUMN - column) * OTHER_WIDTH + (column ? OTHER_WIDTH : FIRST_WIDTH);
	size_t lines = MIN(strlen(text) / width + 1, ROW_LINES_MAX);

	worksheet_merge_range(sheet->worksheet, summary->row, column, summary->row, LAST_COLUMN, "",
			      sheet->book->styles[STYLE_PARAGRAPH]);
	worksheet_set_row(sheet->worksheet, summary->row, lines * LINE_POINTS, NULL);
	sheet_put_text(sheet, summary->row++, column, text, STYLE_PARAGRAPH);
}

static void add_facts(struct summary *summary, const struct fact *facts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		SCOPED(free) char *lines = xstrdup(facts[i].text);

		sheet_put_text(&summary->sheet, summary->row, 0, facts[i].label, STYLE_PARAGRAPH);
		for (char *rest = lines; rest;)
			add_paragraph(summary, 1, strsep(&rest, "\n"));
	}
}

/* The culprits of a stall, each with its time, its share, and a bar of that length. */
static void add_blames(struct summary *summary, const struct explained_stall *stall)
{
	const struct book_sheet *sheet = &summary->sheet;

	VECTOR_EACH(blame, &stall->blames) {
		double share = (double)blame->amount / stall->stretch.amount;
		SCOPED(free) struct text bar = { 0 };

		for (int block = 0; block < share * BAR_BLOCKS - 0.5; block++)
			text_printf(&bar, "█");
		text_printf(&bar, " %.0f%%", 100 * share);
		sheet_put_text(sheet, summary->row, 1, blame->text, STYLE_NAME);
		sheet_put_amount(sheet, summary->row, 3, blame->amount, QUANTITY_NS);
		sheet_put_text(sheet, summary->row++, 4, bar.at, STYLE_BAR);
	}
}

static void add_findings(struct summary *summary, const struct document *document)
{
	size_t count = 0;

	VECTOR_EACH(stall, &document->stalls) {
		if (!stall->is_finding)
			continue;
		if (!count++)
			add_heading(summary, "The worst stalls, and why (times in ms)");

		SCOPED(free)
		char *when = xasprintf("%s at %s s", duration_text(stall->stretch.amount).at,
				       seconds_text(stall->stretch.start).at);

		sheet_put_text(&summary->sheet, summary->row, 0, stall->stretch.label, STYLE_LABEL);
		add_paragraph(summary, 1, stall->sentence);
		sheet_put_text(&summary->sheet, summary->row, 0, when, STYLE_PARAGRAPH);
		add_blames(summary, stall);
	}
	if (!count && document->stalls.count)
		add_paragraph(summary, 0, NOTHING_STANDS_OUT);
	if (document->conclusions.count)
		add_heading(summary, "What stands out, worst first");
	add_facts(summary, document->conclusions.at, document->conclusions.count);
}

static void add_highlights(struct summary *summary, const struct document *document)
{
	const struct book_sheet *sheet = &summary->sheet;

	add_heading(summary, "At a glance");
	sheet_put_text(sheet, summary->row, 0, "what", STYLE_NAME_HEADER);
	sheet_put_text(sheet, summary->row, 1, "start (s)", STYLE_NUMBER_HEADER);
	sheet_put_text(sheet, summary->row, 2, "amount", STYLE_NUMBER_HEADER);
	sheet_put_text(sheet, summary->row, 3, "unit", STYLE_NAME_HEADER);
	sheet_put_text(sheet, summary->row++, 4, "where", STYLE_NAME_HEADER);
	for (size_t column = 5; column <= LAST_COLUMN; column++)
		worksheet_write_blank(sheet->worksheet, summary->row - 1, column,
				      sheet->book->styles[STYLE_NAME_HEADER]);
	VECTOR_EACH(highlight, &document->highlights) {
		const struct cell_unit *unit = &cell_units[highlight->quantity];

		sheet_put_text(sheet, summary->row, 0, highlight->label, STYLE_NAME);
		if (highlight->is_stretch)
			sheet_put_number(sheet, summary->row, 1,
					 (double)highlight->start / NS_PER_S, STYLE_INSTANT);
		sheet_put_number(sheet, summary->row, 2, highlight->amount / unit->divisor,
				 style_at_least(unit->style, highlight->is_lower_bound));
		sheet_put_text(sheet, summary->row, 3, unit->name, STYLE_NAME);
		sheet_put_text(sheet, summary->row++, 4, highlight->detail, STYLE_NAME);
	}
}

static const struct column_look {
	const char *suffix;
	double divisor;
	enum style style;
} column_looks[] = {
	[COLUMN_TEXT] = { "", 1, STYLE_ID },
	[COLUMN_ID] = { "", 1, STYLE_ID },
	[COLUMN_COUNT] = { "", 1, STYLE_WHOLE },
	[COLUMN_BAR] = { "", 1, STYLE_WHOLE },
	[COLUMN_PERCENT] = { "", 1000, STYLE_DECIMAL },
	[COLUMN_DECIMAL] = { "", 1000, STYLE_DECIMAL },
	[COLUMN_DURATION] = { " (ms)", NS_PER_MS, STYLE_DECIMAL },
	[COLUMN_INSTANT] = { " (s)", NS_PER_S, STYLE_INSTANT },
};

static void add_column_heading(const struct summary *summary, const struct column *column,
			       size_t index)
{
	SCOPED(free)
	char *heading = xasprintf("%s%s", column->name, column_looks[column->type].suffix);

	sheet_put_text(&summary->sheet, summary->row, index, heading,
		       column->type == COLUMN_TEXT ? STYLE_NAME_HEADER : STYLE_NUMBER_HEADER);
}

static void add_row(struct summary *summary, const struct listing *listing,
		    const struct cell *cells)
{
	for (size_t i = 0; i < listing->grid->column_count; i++) {
		const struct column_look *look = &column_looks[listing->grid->columns[i].type];

		if (cells[i].text)
			sheet_put_text(&summary->sheet, summary->row, i, cells[i].text, STYLE_NAME);
		else if (cells[i].is_number)
			sheet_put_number(
				&summary->sheet, summary->row, i, cells[i].number / look->divisor,
				style_at_least(look->style, listing->lower_bounds >> i & 1));
	}
	summary->row++;
}

static void add_listing(struct summary *summary, const struct listing *listing)
{
	const struct grid *grid = listing->grid;

	add_heading(summary, listing->title);
	for (size_t i = 0; i < grid->column_count; i++)
		add_column_heading(summary, &grid->columns[i], i);
	summary->row++;
	for (size_t i = 0; i < grid->row_count; i++)
		add_row(summary, listing, grid_row(grid, i));
}

void summary_sheet_write(struct book *book, const struct document *document)
{
	struct summary summary = { 0 };

	if (!book_add_sheet(book, "summary", &summary.sheet))
		return;
	worksheet_gridlines(summary.sheet.worksheet, LXW_HIDE_ALL_GRIDLINES);
	worksheet_fit_to_pages(summary.sheet.worksheet, 1, 1);
	worksheet_freeze_panes(summary.sheet.worksheet, 2, 0);
	worksheet_set_column(summary.sheet.worksheet, 0, 0, FIRST_WIDTH, NULL);
	worksheet_set_column(summary.sheet.worksheet, 1, 2 * LAST_COLUMN, OTHER_WIDTH, NULL);

	worksheet_set_row(summary.sheet.worksheet, 0, 2 * LINE_POINTS, NULL);
	add_line(&summary, document->title, STYLE_TITLE);
	add_line(&summary, document->health, document->healthy ? STYLE_GOOD : STYLE_BAD);
	add_findings(&summary, document);
	if (document->highlights.count)
		add_highlights(&summary, document);
	if (document->warnings.count)
		add_heading(&summary, "Warnings");
	VECTOR_EACH(warning, &document->warnings)
		add_paragraph(&summary, 0, *warning);
	if (document->facts.count)
		add_heading(&summary, "The recording");
	add_facts(&summary, document->facts.at, document->facts.count);
	if (document->glossary.count)
		add_heading(&summary, "How to read this");
	add_facts(&summary, document->glossary.at, document->glossary.count);
	book_check(book, worksheet_print_area(summary.sheet.worksheet, 0, 0, summary.row - 1,
					      LAST_COLUMN));
	if (summary.row > LANDSCAPE_ROWS)
		worksheet_set_portrait(summary.sheet.worksheet);
	VECTOR_EACH(section, &document->sections) {
		VECTOR_EACH(listing, &section->listings)
			add_listing(&summary, listing);
	}
	if (document->absent.count)
		add_heading(&summary, "Not in this recording");
	add_facts(&summary, document->absent.at, document->absent.count);
}
#endif
