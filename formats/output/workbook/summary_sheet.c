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
#define BAR_BLOCKS 20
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

		if (facts[i].label)
			sheet_put_text(&summary->sheet, summary->row, 0, facts[i].label,
				       STYLE_PARAGRAPH);
		for (char *rest = lines; rest;)
			add_paragraph(summary, facts[i].label != NULL, strsep(&rest, "\n"));
	}
}

/* Each culprit with its time, its share, and a bar of that length. */
static void add_blames(struct summary *summary, const struct blames *blames)
{
	const struct book_sheet *sheet = &summary->sheet;

	VECTOR_EACH(blame, blames) {
		double share = (double)blame->amount / blames->total;
		SCOPED(free) struct text bar = { 0 };
		SCOPED(free)
		char *note = blame_note(blame), *text = xasprintf("%s%s", blame->text, note);

		for (int block = 0; block < share * BAR_BLOCKS - 0.5; block++)
			text_printf(&bar, "█");
		text_printf(&bar, " %.0f%%", 100 * share);
		sheet_put_text(sheet, summary->row, 1, text, STYLE_NAME);
		sheet_put_amount(sheet, summary->row, 4, blame->amount, QUANTITY_NS);
		sheet_put_text(sheet, summary->row++, 5, bar.at, STYLE_BAR);
	}
}

static void add_steps(struct summary *summary, const struct finding *finding)
{
	const struct book_sheet *sheet = &summary->sheet;

	VECTOR_EACH(step, &finding->steps) {
		SCOPED(free) char *name = xasprintf("%*s%s", 4 * (int)step->depth, "", step->name);

		if (step == finding->steps.at)
			sheet_put_text(sheet, summary->row, 0, "Its steps", STYLE_PARAGRAPH);
		sheet_put_text(sheet, summary->row, 1, name, STYLE_NAME);
		sheet_put_amount(sheet, summary->row, 4, step->amount, QUANTITY_NS);
		sheet_put_text(sheet, summary->row++, 5, step->cause, STYLE_NAME);
	}
}

static void add_findings(struct summary *summary, const struct document *document)
{
	if (document->findings.count)
		add_heading(summary, "What stands out, and why (times in ms)");
	else if (document->stalls.count)
		add_paragraph(summary, 0, NOTHING_STANDS_OUT);
	VECTOR_EACH(finding, &document->findings) {
		const struct highlight *stretch = &finding->stretch;
		const struct explained_stall *stall = document_stall(document, stretch->stall);
		SCOPED(free)
		char *when = xasprintf("%s%s at %s s", stretch->is_lower_bound ? "≥ " : "",
				       duration_text(stretch->amount).at,
				       seconds_text(stretch->start).at);

		sheet_put_text(&summary->sheet, summary->row, 0, stretch->label, STYLE_LABEL);
		add_paragraph(summary, 1, stall->sentence);
		sheet_put_text(&summary->sheet, summary->row, 0, when, STYLE_PARAGRAPH);
		add_blames(summary, &stall->blames);
		add_steps(summary, finding);
		if (finding->note)
			add_paragraph(summary, 1, finding->note);
		sheet_put_text(&summary->sheet, summary->row, 0, "To export it", STYLE_PARAGRAPH);
		add_paragraph(summary, 1, finding->command);
	}
	if (document->why.count)
		add_heading(summary, "Why");
	add_facts(summary, document->why.at, document->why.count);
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

static struct cell_unit unit_of(const struct listing *listing, size_t column)
{
	static const struct cell_unit by_type[] = {
		[COLUMN_TEXT] = { "", 1, STYLE_ID },
		[COLUMN_ID] = { "", 1, STYLE_ID },
		[COLUMN_COUNT] = { "", 1, STYLE_WHOLE },
		[COLUMN_BAR] = { "", 1, STYLE_WHOLE },
		[COLUMN_PERCENT] = { "%", 1000, STYLE_DECIMAL },
		[COLUMN_DECIMAL] = { "", 1000, STYLE_DECIMAL },
		[COLUMN_DURATION] = { "ms", NS_PER_MS, STYLE_DECIMAL },
		[COLUMN_INSTANT] = { "s", NS_PER_S, STYLE_INSTANT },
	};
	const struct heading *heading = &listing->headings.at[column];

	return heading->has_quantity ? cell_units[heading->quantity]
				     : by_type[listing->grid->columns[column].type];
}

static void add_column_heading(const struct summary *summary, const struct listing *listing,
			       size_t column)
{
	const char *unit = unit_of(listing, column).name;
	SCOPED(free)
	char *heading = xasprintf("%s%s%s%s", listing->headings.at[column].text, *unit ? " (" : "",
				  unit, *unit ? ")" : "");

	sheet_put_text(&summary->sheet, summary->row, column, heading,
		       listing->grid->columns[column].type == COLUMN_TEXT ? STYLE_NAME_HEADER
									  : STYLE_NUMBER_HEADER);
}

static void add_cells(struct summary *summary, const struct listing *listing,
		      const struct cell *cells)
{
	for (size_t i = 0; i < listing->grid->column_count; i++) {
		struct cell_unit unit = unit_of(listing, i);

		if (cells[i].text)
			sheet_put_text(&summary->sheet, summary->row, i, cells[i].text, STYLE_NAME);
		else if (cells[i].is_number)
			sheet_put_number(
				&summary->sheet, summary->row, i, cells[i].number / unit.divisor,
				style_at_least(unit.style, listing->lower_bounds >> i & 1));
	}
}

static void add_listing(struct summary *summary, const struct document *document,
			const struct listing *listing)
{
	const struct grid *grid = listing->grid;

	add_heading(summary, listing->title);
	for (size_t i = 0; i < grid->column_count; i++)
		add_column_heading(summary, listing, i);
	if (listing->has_causes)
		sheet_put_text(&summary->sheet, summary->row, grid->column_count, CAUSE_HEADING,
			       STYLE_NAME_HEADER);
	summary->row++;
	for (size_t i = 0; i < grid->row_count; i++, summary->row++) {
		add_cells(summary, listing, grid_row(grid, i));
		if (listing->has_causes)
			sheet_put_text(&summary->sheet, summary->row, grid->column_count,
				       listed_cause(document, listing, i), STYLE_NAME);
	}
}

static void add_misses(struct summary *summary, const struct document *document)
{
	const struct missed_deadlines *misses = &document->misses;

	add_heading(summary, "Missed deadlines");
	VECTOR_EACH(thread, &misses->threads) {
		add_paragraph(summary, 0, thread->sentence);
		add_blames(summary, &thread->blames);
	}
	add_listing(summary, document, &misses->listing);
	add_paragraph(summary, 0, misses->note);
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
	if (document->misses.threads.count)
		add_misses(&summary, document);
	if (document->highlights.count)
		add_highlights(&summary, document);
	if (document->warnings.count)
		add_heading(&summary, "Warnings");
	VECTOR_EACH(warning, &document->warnings)
		add_paragraph(&summary, 0, *warning);
	if (document->facts.count)
		add_heading(&summary, document->tables.count ? "The runs" : "The recording");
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
			add_listing(&summary, document, listing);
	}
	if (document->absent.count)
		add_heading(&summary, "Not in this recording");
	add_facts(&summary, document->absent.at, document->absent.count);
}
#endif
