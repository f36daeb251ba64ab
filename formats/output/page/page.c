#include "formats/output/page/page.h"

#include <inttypes.h>

#include "formats/output/page/assets.h"
#include "formats/output/page/html.h"
#include "formats/output/page/page_data.h"
#include "util/number.h"
#include "util/text.h"

/* A name of more columns than this may wrap. */
#define SHORT_NAME_MAX 24

/* An hour fits in steps of a second, and there are eight colours that all readers can tell apart.
 */
const struct document_limits page_limits = {
	.steps = 4000,
	.series = 8,
	.levels = 32,
	.parts = 16,
};

/* The attributes by which the script knows where a click leads. */
static void put_target(struct output *output, const struct section *section, size_t chart,
		       int64_t start, int64_t duration, const char *caption)
{
	output_printf(output,
		      " data-chart=\"%s-%zu\" data-start=\"%" PRId64 "\" data-duration=\"%" PRId64
		      "\" data-caption=\"",
		      section->name, chart, start, duration);
	xml_put_text(output, caption);
	output_text(output, "\"");
}

static void put_facts(struct output *output, const struct document *document)
{
	output_text(output, "<dl class=\"facts\">\n");
	VECTOR_EACH(fact, &document->facts) {
		output_text(output, "<div>");
		html_element(output, "dt", fact->label);
		html_element(output, "dd", fact->text);
		output_text(output, "</div>\n");
	}
	output_text(output, "</dl>\n");
}

/* Opens a card, and gives it a label, an amount and a detail. */
static void begin_card(struct output *output, const struct document *document,
		       const struct highlight *highlight, const char *classes)
{
	struct short_text start = seconds_text(highlight->start);

	output_printf(output, "<div class=\"%s\"", classes);
	if (highlight->is_stretch)
		put_target(output, &document->sections.at[highlight->section], highlight->chart,
			   highlight->start - page_epoch(document), highlight->amount,
			   highlight->detail);
	output_text(output, "><div>");
	html_element(output, "h3", highlight->label);
	if (highlight->is_lower_bound)
		output_text(output, "<span class=\"bound\">at least</span> ");
	html_element(output, "b", amount_text(highlight->amount, highlight->quantity).at);
	if (highlight->is_stretch)
		output_printf(output, " <span class=\"when\">at %.*s s</span>",
			      (int)strlen(start.at) - 6, start.at);
	html_element(output, "p", highlight->detail);
	output_text(output, "</div>");
}

static void put_swatch(struct output *output, const struct blame *blame, double width)
{
	if (blame->kind == SERIES_UNKNOWN)
		output_text(output, "<i class=\"swatch unknown\" style=\"");
	else
		output_printf(output, "<i class=\"swatch\" style=\"background:#%06" PRIx32 ";",
			      blame->colour);
	if (width)
		output_printf(output, "width:%.2f%%", width);
	output_text(output, "\"></i>");
}

/* A bar that is split by culprit, and its key. */
static void put_blames(struct output *output, const struct explained_stall *stall)
{
	double percent = 100.0 / stall->stretch.amount;

	output_text(output, "<div class=\"split\">");
	VECTOR_EACH(blame, &stall->blames)
		put_swatch(output, blame, blame->amount * percent);
	output_text(output, "</div><div class=\"key\">");
	VECTOR_EACH(blame, &stall->blames) {
		output_text(output, "<span>");
		put_swatch(output, blame, 0);
		xml_put_text(output, blame->text);
		output_printf(output, " <span class=\"step\">%s</span></span>",
			      duration_text(blame->amount).at);
	}
	output_text(output, "</div>");
}

static void put_findings(struct output *output, const struct document *document)
{
	size_t count = 0;

	VECTOR_EACH(stall, &document->stalls) {
		if (!stall->is_finding)
			continue;
		if (!count++)
			output_text(output, "<h2>The worst stalls, and why</h2>\n"
					    "<div class=\"findings\">\n");
		begin_card(output, document, &stall->stretch, "card finding");
		output_text(output, "<div>");
		html_element(output, "p class=\"sentence\"", stall->sentence);
		put_blames(output, stall);
		output_text(output, "</div></div>\n");
	}
	if (count)
		output_text(output, "</div>\n");
	else if (document->stalls.count)
		output_text(output, "<p class=\"note\">" NOTHING_STANDS_OUT "</p>\n");
}

static void put_highlights(struct output *output, const struct document *document)
{
	size_t count = 0;

	VECTOR_EACH(highlight, &document->highlights) {
		if (highlight_is_repeat(document, highlight))
			continue;
		if (!count++)
			output_text(output, "<h2>At a glance</h2>\n<div class=\"cards\">\n");
		begin_card(output, document, highlight, "card");
		output_text(output, "</div>\n");
	}
	if (count)
		output_text(output, "</div>\n");
}

static void put_cell(struct output *output, const struct cell *cell, enum column_type type,
		     bool is_lower_bound)
{
	bool is_long = cell->text && text_width(cell->text) > SHORT_NAME_MAX;

	output_text(output, is_long		  ? "<td class=\"long\">"
			    : type == COLUMN_TEXT ? "<td>"
						  : "<td class=\"number\">");
	if (is_lower_bound && cell->is_number)
		output_text(output, "≥ ");
	type = cell_type(cell, type);
	if (!cell->is_number && !cell->text && (type == COLUMN_TEXT || type == COLUMN_ID))
		output_text(output, "–");
	else if (!cell->is_number)
		xml_put_text(output, cell->text);
	else if (type == COLUMN_DURATION)
		output_text(output, duration_text(cell->number).at);
	else if (type == COLUMN_INSTANT)
		output_text(output, seconds_text(cell->number).at);
	else if (type == COLUMN_PERCENT)
		output_printf(output, "%.3f%%", cell->number / 1000.0);
	else if (type == COLUMN_DECIMAL)
		output_printf(output, "%.3f", cell->number / 1000.0);
	else if (type == COLUMN_TEXT || type == COLUMN_ID)
		output_printf(output, "%" PRIu64, (uint64_t)cell->number);
	else
		output_text(output, amount_text(cell->number, QUANTITY_COUNT).at);
	output_text(output, "</td>");
}

static void put_listing(struct output *output, const struct section *section,
			const struct listing *listing, int64_t epoch)
{
	const struct grid *grid = listing->grid;

	output_text(output, "<div class=\"listing\"><table>");
	output_text(output, "<caption>");
	xml_put_text(output, listing->title);
	output_text(output, "<span class=\"scope\"> (whole window)</span></caption>\n<tr>");
	for (size_t i = 0; i < grid->column_count; i++)
		html_element(output,
			     grid->columns[i].type == COLUMN_TEXT ? "th" : "th class=\"number\"",
			     grid->columns[i].name);
	output_text(output, "</tr>\n");
	for (size_t row = 0; row < grid->row_count; row++) {
		const struct cell *cells = grid_row(grid, row);

		output_text(output, "<tr");
		if (listing->of_stretches)
			put_target(output, section, listing->chart, cells[0].number - epoch,
				   cells[1].number, listing->captions.at[row]);
		output_text(output, ">");
		for (size_t i = 0; i < grid->column_count; i++)
			put_cell(output, &cells[i], grid->columns[i].type,
				 listing->lower_bounds >> i & 1);
		output_text(output, "</tr>\n");
	}
	output_text(output, "</table></div>\n");
}

/* The index of the section that the first finding is from, or 0. */
static size_t leading_section(const struct document *document)
{
	VECTOR_EACH(stall, &document->stalls) {
		if (stall->is_finding)
			return stall->stretch.section;
	}
	return 0;
}

static void put_listings(struct output *output, const struct document *document)
{
	bool is_first = true;

	VECTOR_EACH(section, &document->sections) {
		if (!section->listings.count)
			continue;
		if (is_first)
			output_text(output, "<h2>Worst stretches and totals</h2>\n");
		output_printf(output, "<details class=\"tables\"%s>",
			      section == &document->sections.at[leading_section(document)] ? " open"
											   : "");
		is_first = false;
		html_element(output, "summary", section->title);
		/* The script fills the first part with the totals of the range in view. */
		output_printf(output, "<div class=\"listings\"><div id=\"%s-in-view\"></div>\n",
			      section->name);
		VECTOR_EACH(listing, &section->listings)
			put_listing(output, section, listing, page_epoch(document));
		output_text(output, "</div></details>\n");
	}
}

static void put_absent(struct output *output, const struct document *document)
{
	if (document->absent.count)
		output_text(output, "<h2>Not in this recording</h2>\n");
	VECTOR_EACH(fact, &document->absent) {
		output_text(output, "<details>");
		html_element(output, "summary", fact->label);
		output_text(output, "<pre>");
		html_lines(output, fact->text);
		output_text(output, "</pre></details>\n");
	}
}

#ifdef HAVE_DYGRAPHS
static void put_timeline(struct output *output, const struct document *document)
{
	struct notes notes = { 0 };

	output_text(output,
		    "<div id=\"timeline\"><p class=\"note\">The charts need JavaScript. If a CI "
		    "server forbids it, download this file and open it.</p></div>\n");
	VECTOR_EACH(section, &document->sections) {
		VECTOR_EACH(note, &section->notes)
			notes_add(&notes, "%s", *note);
	}
	VECTOR_EACH(note, &notes)
		html_element(output, "p class=\"note\"", *note);
	notes_clear(&notes);
}

static void put_scripts(struct output *output, const struct document *document)
{
	output_text(output,
		    "<details class=\"licence\"><summary>The charts use dygraphs, under the "
		    "MIT licence</summary><pre>");
	html_lines(output, dygraphs_licence);
	output_text(output, "</pre></details>\n<script id=\"data\" type=\"application/json\">");
	page_data_write(document, output);
	output_text(output, "</script>\n<script>\n");
	output_text(output, dygraphs_script);
	output_text(output, "</script>\n<script>\n\"use strict\";\n");
	output_text(output, page_script);
	output_text(output, "</script>\n");
}
#else
static void put_timeline(struct output *output, const struct document *document UNUSED)
{
	output_text(output, "<p class=\"note\">This page has no charts: it was made by a build of "
			    "ftally without dygraphs.</p>\n");
}

static void put_scripts(struct output *output UNUSED, const struct document *document UNUSED)
{
}
#endif

void page_write(const struct document *document, struct output *output)
{
	html_begin(output, document->title, document->health, document->healthy);
	put_facts(output, document);
	put_findings(output, document);
	put_highlights(output, document);
	html_warnings(output, "Warnings", &document->warnings);
	put_timeline(output, document);
	put_listings(output, document);
	put_absent(output, document);
	put_scripts(output, document);
	html_end(output);
}
