#include "analyzer/report/comparison_page.h"

#include "analyzer/report/gate_page.h"
#include "analyzer/report/overlay.h"
#include "formats/output/page/dots.h"
#include "formats/output/page/html.h"
#include "formats/output/page/lines.h"

/* The rows that stand above the pictures of the runs over time. */
#define LEADING_ROWS_MAX 6

static bool has_base(const struct comparison *comparison)
{
	return comparison->runs[SIDE_BASE].count;
}

static struct dot_axis axis_for(const struct comparison *comparison,
				const struct comparison_row *row)
{
	struct value_range range = NO_RANGE;

	for (size_t side = 0; side < SIDES; side++)
		value_range_add(&range, row->values[side], comparison->runs[side].count);
	range = value_range_padded(range);
	return (struct dot_axis){ range.low, range.high };
}

static void put_dots(const struct comparison *comparison, const struct comparison_row *row,
		     struct output *output)
{
	struct dot_axis axis = axis_for(comparison, row);

	dots_begin(output, row_value_text(row, axis.low).at);
	for (size_t side = 0; side < SIDES; side++) {
		const struct samples *runs = &comparison->runs[side];

		if (row->medians[side] != NO_VALUE)
			dots_mark(output, &axis, side, row->medians[side]);
		for (size_t run = 0; run < runs->count; run++) {
			int64_t value = row->values[side][run];

			if (value == NO_VALUE)
				continue;

			SCOPED(free)
			char *label = xasprintf("%s, %s: %s", side_names[side], runs->at[run].name,
						row_value_text(row, value).at);

			dots_add(output, &axis, side, run, value, label);
		}
	}
	dots_end(output, row_value_text(row, axis.high).at);
}

static const char *verdict_tag(enum verdict verdict)
{
	if (verdict_is_bad(verdict))
		return "span class=\"verdict bad\"";
	if (verdict == VERDICT_BETTER || verdict == VERDICT_HOLDS)
		return "span class=\"verdict good\"";
	return "span class=\"verdict\"";
}

/* IS_FIRST: no row above it in its table has its metric, so it says what that is. */
static void put_row(const struct showing *showing, const struct comparison_row *row, bool is_first)
{
	const struct comparison *comparison = showing->comparison;
	struct output *output = showing->output;
	SCOPED(free) char *meaning = metric_meaning(row->metric);
	SCOPED(free)
	char *energy = energy_text(showing, row - comparison->rows.at);

	output_text(output, "<tr><td>");
	html_element(output, verdict_tag(row->verdict), verdict_name(row->verdict));
	output_text(output, "</td><td class=\"metric\" title=\"");
	xml_put_text(output, meaning);
	output_text(output, "\">");
	xml_put_text(output, row->metric->name);
	if (is_first)
		html_element(output, "small", meaning);
	if (energy)
		html_element(output, "small", energy);
	if (row->rule)
		html_element(output, "small", row->rule);
	output_text(output, "</td>");
	html_element(output, "td class=\"subject\"", row->subject);
	for (size_t side = has_base(comparison) ? SIDE_BASE : SIDE_NEW; side < SIDES; side++)
		html_element(output, "td class=\"number\"",
			     row_value_text(row, row->medians[side]).at);
	if (has_base(comparison)) {
		html_element(output, "td class=\"number\"", row_change_text(row).at);
		html_element(output, "td class=\"number\"", row_uncertainty_text(row).at);
		output_text(output, "<td class=\"runs\">");
		put_dots(comparison, row, output);
		output_text(output, "</td>");
	}
	output_text(output, "</tr>\n");
}

static void put_table(const struct showing *showing, size_t from, size_t to)
{
	const struct comparison *comparison = showing->comparison;
	struct output *output = showing->output;
	SCOPED(free) VECTOR(bool) is_explained = { 0 }; /* by a metric's index */

	output_printf(output,
		      "<div class=\"listing\"><table class=\"comparison%s\">\n"
		      "<tr><th>verdict</th><th>metric</th><th>subject</th>",
		      has_base(comparison) ? "" : " one-sided");
	output_text(output,
		    has_base(comparison)
			    ? "<th class=\"number\">base</th><th class=\"number\">new</th>"
			      "<th class=\"number\">change</th><th class=\"number\">+/-</th>"
			      "<th class=\"runs\">each run: <span class=\"first\">● base</span> "
			      "<span class=\"second\">◆ new</span> | median</th></tr>\n"
			    : "<th class=\"number\">value</th></tr>\n");
	for (const struct comparison_row *row = comparison->rows.at + from;
	     row < comparison->rows.at + to; row++) {
		put_row(showing, row, !*VECTOR_REACH(&is_explained, row->metric->index));
		is_explained.at[row->metric->index] = true;
	}
	output_text(output, "</table></div>\n");
}

static void put_runs(const struct comparison *comparison, struct output *output)
{
	output_text(output,
		    "<details class=\"folded\"><summary>The runs</summary>\n<dl class=\"facts\">");
	for (size_t side = 0; side < SIDES; side++) {
		if (!comparison->runs[side].count)
			continue;
		output_text(output, "<div>");
		html_element(output, "dt", side_names[side]);
		VECTOR_EACH(sample, &comparison->runs[side])
			html_element(output, "dd", sample->name);
		output_text(output, "</div>\n");
	}
	output_text(output, "</dl></details>\n");
}

static void put_overlay(const struct section *section, struct output *output)
{
	output_text(output,
		    "<h2><span class=\"first\">Base</span> and <span class=\"second\">new"
		    "</span> over time, aligned at their starts</h2>\n<div class=\"overlays\">");
	VECTOR_EACH(chart, &section->charts)
		lines_write(output, chart, &section->axis);
	output_text(output, "</div>\n");
	VECTOR_EACH(note, &section->notes)
		html_element(output, "p class=\"note\"", *note);
}

static void put_folded(const struct showing *showing, size_t from, size_t to, const char *what,
		       bool is_open)
{
	struct output *output = showing->output;

	if (from == to)
		return;
	output_printf(output, "<details class=\"folded\"%s><summary>%zu %s</summary>\n",
		      is_open ? " open" : "", to - from, what);
	put_table(showing, from, to);
	output_text(output, "</details>\n");
}

struct error *comparison_page_write(const struct showing *showing)
{
	const struct comparison *comparison = showing->comparison;
	struct output *output = showing->output;
	SCOPED(document) struct document *document = NEW(struct document);
	size_t changed = comparison_first_with(comparison, VERDICT_NOISE);
	size_t moved = comparison_first_with(comparison, VERDICT_UNCHANGED);

	TRY(overlay_add(document, comparison, showing->settings));
	glossary_add(document, showing);

	size_t leading = document->sections.count ? MIN(changed, LEADING_ROWS_MAX) : changed;

	gate_page_begin(showing);
	if (changed) {
		output_text(output, "<h2>What stands out, worst first</h2>\n");
		put_table(showing, 0, leading);
	}
	VECTOR_EACH(section, &document->sections)
		put_overlay(section, output);
	html_glossary(output, document);
	if (leading < changed) {
		output_text(output, "<h2>What else moved</h2>\n");
		put_table(showing, leading, changed);
	}
	put_folded(showing, changed, moved, "that noise could explain",
		   showing->noise || showing->unchanged);
	put_folded(showing, moved, comparison->rows.count, "unchanged", !moved);
	put_runs(comparison, output);
	html_end(output);
	return NULL;
}
