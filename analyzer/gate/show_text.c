/* The formats for people: the same cells, aligned for a terminal or as a Markdown table. */
#include "analyzer/gate/show.h"
#include "formats/output/markup.h"
#include "util/text.h"

/* One long name must not push every row off the screen. */
#define ALIGNED_MAX 48

enum field {
	VERDICT,
	METRIC,
	SUBJECT,
	BASE,
	NEW,
	CHANGE,
	UNCERTAINTY,
	RULE,
	FIELDS
};

struct line {
	const char *cells[FIELDS]; /* raw */
	struct short_text numbers[FIELDS];
};

struct layout {
	bool used[FIELDS];
	size_t widths[FIELDS];
	struct line heading;
	size_t rows; /* the unchanged ones, which come last, may be folded away */
};

static bool is_number(enum field field)
{
	return field >= BASE && field <= UNCERTAINTY;
}

static void fill_line(const struct comparison_row *row, struct line *line)
{
	*line = (struct line){
		.cells = { verdict_name(row->verdict), row->metric->name,
			   row->subject, [RULE] = row->rule ? row->rule : "" },
		.numbers = { [BASE] = row_value_text(row, row->medians[SIDE_BASE]),
			     row_value_text(row, row->medians[SIDE_NEW]),
			     row_change_text(row),
			     row_uncertainty_text(row) },
	};
	for (enum field field = BASE; field <= UNCERTAINTY; field++)
		line->cells[field] = line->numbers[field].at;
}

static void lay_out(const struct showing *showing, struct layout *layout)
{
	const struct comparison *comparison = showing->comparison;
	const char *new = comparison->runs[SIDE_BASE].count ? "new" : "value";
	struct line line;

	*layout = (struct layout){ .heading.cells = { "verdict", "metric", "subject", "base", new,
						      "change", "+/-", "rule" } };
	for (enum field field = 0; field < FIELDS; field++)
		layout->widths[field] = strlen(layout->heading.cells[field]);
	VECTOR_EACH(row, &comparison->rows) {
		if (row->verdict == VERDICT_UNCHANGED && !showing->unchanged)
			break;
		layout->rows++;
		fill_line(row, &line);
		for (enum field field = 0; field < FIELDS; field++) {
			SCOPED(free) char *text = text_escaped(line.cells[field]);
			size_t width = text_width(text);

			layout->used[field] |= width > 0;
			layout->widths[field] = MAX(layout->widths[field], MIN(width, ALIGNED_MAX));
		}
	}
}

static void put_aligned(struct output *output, const struct layout *layout, const struct line *line)
{
	size_t spaces = 0; /* owed, so that no line ends in them */

	for (enum field field = 0; field < FIELDS; field++) {
		if (!layout->used[field])
			continue;

		SCOPED(free) char *text = text_escaped(line->cells[field]);
		size_t width = text_width(text),
		       gap = layout->widths[field] - MIN(width, layout->widths[field]);

		spaces += is_number(field) ? gap : 0;
		if (*text) {
			output_printf(output, "%*s%s", (int)spaces, "", text);
			spaces = 0;
		}
		spaces += (is_number(field) ? 0 : gap) + 2;
	}
	output_text(output, "\n");
}

static void put_folded(const struct showing *showing, const struct layout *layout)
{
	size_t folded = showing->comparison->rows.count - layout->rows;

	if (folded)
		output_printf(showing->output, "%zu unchanged row%s not shown (see --unchanged)\n",
			      folded, plural(folded));
}

void show_table(const struct showing *showing)
{
	const struct comparison *comparison = showing->comparison;
	SCOPED(free) char *summary = comparison_summary(comparison);
	struct layout layout;
	struct line line;

	lay_out(showing, &layout);
	if (layout.rows)
		put_aligned(showing->output, &layout, &layout.heading);
	for (size_t i = 0; i < layout.rows; i++) {
		fill_line(&comparison->rows.at[i], &line);
		put_aligned(showing->output, &layout, &line);
	}
	put_folded(showing, &layout);
	output_printf(showing->output, "%s%s\n", comparison->rows.count ? "\n" : "", summary);
	VECTOR_EACH(reason, &comparison->reasons) {
		SCOPED(free) char *text = text_escaped(*reason);

		output_printf(showing->output, "  - %s\n", text);
	}
}

static void put_markdown_row(struct output *output, const struct layout *layout,
			     const struct comparison_row *row)
{
	struct line line;

	fill_line(row, &line);
	for (enum field field = 0; field < FIELDS; field++) {
		const char *bold = field == VERDICT && verdict_fails(row->verdict) ? "**" : "";

		if (!layout->used[field])
			continue;
		output_text(output, "| ");
		if (field == SUBJECT || field == RULE)
			markdown_put_code(output, line.cells[field], true);
		else
			output_printf(output, "%s%s%s", bold, line.cells[field], bold);
		output_text(output, " ");
	}
	output_text(output, "|\n");
}

static void put_markdown_heading(struct output *output, const struct layout *layout)
{
	output_text(output, "\n");
	for (enum field field = 0; field < FIELDS; field++) {
		if (layout->used[field])
			output_printf(output, "| %s ", layout->heading.cells[field]);
	}
	output_text(output, "|\n");
	for (enum field field = 0; field < FIELDS; field++) {
		if (layout->used[field])
			output_text(output, is_number(field) ? "|--:" : "|---");
	}
	output_text(output, "|\n");
}

static void put_markdown_notes(struct output *output, const char *label, const struct notes *notes)
{
	VECTOR_EACH(note, notes) {
		output_printf(output, "%s- %s: ", note == notes->at ? "\n" : "", label);
		markdown_put_code(output, *note, false);
		output_text(output, "\n");
	}
}

void show_markdown(const struct showing *showing)
{
	const struct comparison *comparison = showing->comparison;
	SCOPED(free) char *summary = comparison_summary(comparison);
	struct output *output = showing->output;
	struct layout layout;

	lay_out(showing, &layout);
	output_printf(output, "**%s**\n", summary);
	put_markdown_notes(output, "Cannot decide", &comparison->reasons);
	put_markdown_notes(output, "Warning", &comparison->warnings);
	if (layout.rows)
		put_markdown_heading(output, &layout);
	for (size_t i = 0; i < layout.rows; i++)
		put_markdown_row(output, &layout, &comparison->rows.at[i]);
	output_text(output, layout.rows < comparison->rows.count ? "\n" : "");
	put_folded(showing, &layout);
}
