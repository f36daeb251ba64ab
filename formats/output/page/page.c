#include "formats/output/page/page.h"

#include <inttypes.h>

#include "formats/output/page/assets.h"
#include "formats/output/page/html.h"
#include "formats/output/page/page_data.h"
#include "util/number.h"

/* An hour fits in steps of a second, and there are eight colours that all readers can tell apart.
 */
const struct document_limits page_limits = {
	.steps = 4000,
	.series = 8,
	.levels = 32,
	.parts = 16,
};

static void put_amount(struct output *output, int64_t amount, enum quantity quantity)
{
	if (quantity == QUANTITY_NS)
		output_text(output, duration_text(amount).at);
	else if (quantity == QUANTITY_KHZ)
		output_printf(output, "%.0f MHz", amount / 1000.0);
	else
		output_printf(output, "%s%s", count_text(amount).at,
			      quantity == QUANTITY_BYTES ? " bytes" : "");
}

/* The attributes by which the script knows where a click leads. */
static void put_target(struct output *output, const struct section *section, size_t chart,
		       int64_t start, int64_t duration)
{
	output_printf(output,
		      " data-chart=\"%s-%zu\" data-start=\"%" PRId64 "\" data-duration=\"%" PRId64
		      "\"",
		      section->name, chart, start, duration);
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

static void put_highlights(struct output *output, const struct document *document)
{
	int64_t epoch = page_epoch(document);

	if (!document->highlights.count)
		return;
	output_text(output, "<h2>What stands out</h2>\n<div class=\"cards\">\n");
	VECTOR_EACH(highlight, &document->highlights) {
		output_text(output, "<div class=\"card\"");
		if (highlight->is_stretch)
			put_target(output, &document->sections.at[highlight->section],
				   highlight->chart, highlight->start - epoch, highlight->amount);
		output_text(output, ">");
		html_element(output, "h3", highlight->label);
		output_text(output, "<b>");
		put_amount(output, highlight->amount, highlight->quantity);
		output_text(output, "</b>");
		if (highlight->is_stretch)
			output_printf(output, " <span class=\"when\">at %.*s s</span>",
				      (int)strlen(seconds_text(highlight->start).at) - 6,
				      seconds_text(highlight->start).at);
		html_element(output, "p", highlight->detail);
		output_text(output, "</div>\n");
	}
	output_text(output, "</div>\n");
}

static void put_cell(struct output *output, const struct cell *cell, enum column_type type)
{
	output_text(output, type == COLUMN_TEXT ? "<td>" : "<td class=\"number\">");
	if (!cell->is_number)
		xml_put_text(output, cell->text);
	else if (type == COLUMN_DURATION)
		put_amount(output, cell->number, QUANTITY_NS);
	else if (type == COLUMN_INSTANT)
		output_text(output, seconds_text(cell->number).at);
	else if (type == COLUMN_PERCENT)
		output_printf(output, "%.3f%%", cell->number / 1000.0);
	else if (type == COLUMN_TEXT || type == COLUMN_ID)
		output_printf(output, "%" PRIu64, (uint64_t)cell->number);
	else
		put_amount(output, cell->number, QUANTITY_COUNT);
	output_text(output, "</td>");
}

static void put_listing(struct output *output, const struct section *section,
			const struct listing *listing, int64_t epoch)
{
	const struct grid *grid = listing->grid;

	output_text(output, "<div class=\"listing\"><table>");
	html_element(output, "caption", listing->title);
	output_text(output, "\n<tr>");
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
				   cells[1].number);
		output_text(output, ">");
		for (size_t i = 0; i < grid->column_count; i++)
			put_cell(output, &cells[i], grid->columns[i].type);
		output_text(output, "</tr>\n");
	}
	output_text(output, "</table></div>\n");
}

static void put_listings(struct output *output, const struct document *document,
			 const char *heading, bool of_stretches)
{
	bool started = false;

	VECTOR_EACH(section, &document->sections) {
		VECTOR_EACH(listing, &section->listings) {
			if (listing->of_stretches != of_stretches)
				continue;
			if (!started)
				output_printf(output, "<h2>%s</h2>\n<div class=\"listings\">\n",
					      heading);
			started = true;
			put_listing(output, section, listing, page_epoch(document));
		}
	}
	if (started)
		output_text(output, "</div>\n");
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
	html_warnings(output, "Warnings", &document->warnings);
	put_highlights(output, document);
	put_timeline(output, document);
	put_listings(output, document, "Worst stretches", true);
	put_listings(output, document, "Totals", false);
	put_absent(output, document);
	put_scripts(output, document);
	html_end(output);
}
