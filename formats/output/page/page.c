#include "formats/output/page/page.h"

#include <inttypes.h>

#include "formats/output/page/assets.h"
#include "formats/output/page/blame_bar.h"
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
	.zooms_to_stalls = true,
};

/* The attributes by which the script knows where a click leads. */
static void put_target(struct output *output, const struct document *document,
		       const struct highlight *stretch)
{
	output_printf(output,
		      " data-chart=\"%s-%zu\" data-start=\"%" PRId64 "\" data-duration=\"%" PRId64
		      "\" data-stall=\"%zu\" data-caption=\"",
		      document->sections.at[stretch->section].name, stretch->chart,
		      stretch->start - page_epoch(document), stretch->amount, stretch->stall);
	xml_put_text(output, stretch->detail);
	output_text(output, "\"");
}

/* Opens a card, and gives it a label, an amount and a detail. */
static void begin_card(struct output *output, const struct document *document,
		       const struct highlight *highlight, const char *classes)
{
	struct short_text start = seconds_text(highlight->start);

	output_printf(output, "<div class=\"%s\" role=\"group\"", classes);
	if (highlight->is_stretch)
		put_target(output, document, highlight);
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

static void put_steps(struct output *output, const struct finding *finding,
		      const struct blames *blames)
{
	if (!finding->steps.count)
		return;
	output_text(output, "<table class=\"steps\"><tr><th>Step</th><th class=\"number\">Time</th>"
			    "<th>Where it went</th><th>" CAUSE_HEADING "</th></tr>\n");
	VECTOR_EACH(step, &finding->steps) {
		output_printf(output, "<tr style=\"--depth:%u\"><td class=\"long\">", step->depth);
		xml_put_text(output, step->name);
		output_printf(output, "</td><td class=\"number\">%s</td><td>",
			      duration_text(step->amount).at);
		blame_bar_write(output, blames, step->by_blame);
		output_text(output, "</td>");
		html_element(output, "td class=\"long\"", step->cause);
		output_text(output, "</tr>\n");
	}
	output_text(output, "</table>");
}

static void put_findings(struct output *output, const struct document *document)
{
	if (!document->findings.count) {
		if (document->stalls.count)
			output_text(output, "<p class=\"note\">" NOTHING_STANDS_OUT "</p>\n");
		return;
	}
	output_text(output, "<h2>What stands out, and why</h2>\n<div class=\"findings\">\n");
	VECTOR_EACH(finding, &document->findings) {
		const struct explained_stall *stall =
			document_stall(document, finding->stretch.stall);

		begin_card(output, document, &finding->stretch, "card finding");
		output_text(output, "<div>");
		html_element(output, "p class=\"sentence\"", stall->sentence);
		blames_write(output, &stall->blames);
		put_steps(output, finding, &stall->blames);
		if (finding->note)
			html_element(output, "p class=\"note\"", finding->note);
		html_element(
			output,
			"code class=\"command\" title=\"Writes this stall for Perfetto's viewer\"",
			finding->command);
		output_text(output, "</div></div>\n");
	}
	output_text(output, "</div>\n");
}

static void put_highlights(struct output *output, const struct document *document)
{
	if (!document->highlights.count)
		return;
	output_text(output, "<h2>At a glance</h2>\n<div class=\"cards\">\n");
	VECTOR_EACH(highlight, &document->highlights) {
		begin_card(output, document, highlight, "card");
		output_text(output, "</div>\n");
	}
	output_text(output, "</div>\n");
}

static void put_cell(struct output *output, const struct cell *cell, enum column_type type,
		     const struct heading *heading, bool is_lower_bound)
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
	else if (heading->has_quantity)
		output_text(output, amount_text(cell->number, heading->quantity).at);
	else if (type == COLUMN_DURATION)
		output_text(output, duration_text(cell->number).at);
	else if (type == COLUMN_INSTANT)
		output_printf(output, "%s s", seconds_text(cell->number).at);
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

static void put_listing(struct output *output, const struct document *document, size_t section,
			const struct listing *listing)
{
	const struct grid *grid = listing->grid;

	output_printf(output, "<div class=\"listing%s\"><table><caption>",
		      listing->has_causes ? " wide" : "");
	xml_put_text(output, listing->title);
	output_text(output, "<span class=\"scope\"> (whole window)</span></caption>\n<tr>");
	for (size_t i = 0; i < grid->column_count; i++)
		html_element(output,
			     grid->columns[i].type == COLUMN_TEXT ? "th" : "th class=\"number\"",
			     listing->headings.at[i].text);
	if (listing->has_causes)
		html_element(output, "th", CAUSE_HEADING);
	output_text(output, "</tr>\n");
	for (size_t row = 0; row < grid->row_count; row++) {
		const struct cell *cells = grid_row(grid, row);

		output_text(output, "<tr");
		if (listing->of_stretches)
			put_target(
				output, document,
				&(struct highlight){ .detail = listing->stretches.at[row].caption,
						     .amount = cells[1].number,
						     .start = cells[0].number,
						     .section = section,
						     .chart = listing->chart,
						     .stall = listing->stretches.at[row].stall });
		output_text(output, ">");
		for (size_t i = 0; i < grid->column_count; i++)
			put_cell(output, &cells[i], grid->columns[i].type, &listing->headings.at[i],
				 listing->lower_bounds >> i & 1);
		if (listing->has_causes)
			html_element(output, "td class=\"long\"",
				     listed_cause(document, listing, row));
		output_text(output, "</tr>\n");
	}
	output_text(output, "</table></div>\n");
}

static void put_misses(struct output *output, const struct document *document)
{
	const struct missed_deadlines *misses = &document->misses;

	if (!misses->threads.count)
		return;
	output_text(output, "<section class=\"misses\"><h2>Missed deadlines</h2>\n");
	VECTOR_EACH(thread, &misses->threads) {
		output_text(output, "<div class=\"late\">");
		html_element(output, "p", thread->sentence);
		blames_write(output, &thread->blames);
		output_text(output, "</div>\n");
	}
	put_listing(output, document, misses->section, &misses->listing);
	html_element(output, "p class=\"note\"", misses->note);
	output_text(output, "</section>\n");
}

static void put_listings(struct output *output, const struct document *document)
{
	size_t leading = document->findings.count ? document->findings.at->stretch.section : 0;
	bool is_first = true;

	VECTOR_EACH(section, &document->sections) {
		if (!section->listings.count)
			continue;
		if (is_first)
			output_text(output, "<h2>Worst stretches and totals</h2>\n");
		output_printf(output, "<details class=\"tables\"%s>",
			      section == &document->sections.at[leading] ? " open" : "");
		is_first = false;
		html_element(output, "summary", section->title);
		/* The script fills the first part with the totals of the range in view. */
		output_printf(output, "<div class=\"listings\"><div id=\"%s-in-view\"></div>\n",
			      section->name);
		VECTOR_EACH(listing, &section->listings)
			put_listing(output, document, section - document->sections.at, listing);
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
	html_facts(output, document);
	put_findings(output, document);
	put_misses(output, document);
	put_highlights(output, document);
	html_warnings(output, "Warnings", &document->warnings);
	put_timeline(output, document);
	put_listings(output, document);
	put_absent(output, document);
	put_scripts(output, document);
	html_end(output);
}
