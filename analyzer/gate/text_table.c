#include "analyzer/gate/text_table.h"

#include "formats/output/markup.h"
#include "formats/output/writer.h"
#include "util/text.h"

/* One long name must not push every row off the screen. */
#define ALIGNED_MAX 48
/* GitHub drops a step's summary that is over 1 MiB. This leaves room for the step's own text. */
#define MARKDOWN_ROWS_BYTES (800 << 10)
#define MARKDOWN_NOTES_BYTES (50 << 10)

struct layout {
	const struct text_column *columns;
	size_t count;
	bool used[TEXT_COLUMNS_MAX];
};

static struct text_line line_at(const struct text_table *table, size_t index)
{
	struct text_line line = { 0 };

	table->fill(table->rows, index, &line);
	return line;
}

static const char *cell_of(const struct text_line *line, size_t column)
{
	return line->texts[column] ?: line->numbers[column].at;
}

static struct layout lay_out(const struct text_table *table)
{
	struct layout layout = { table->columns };

	while (table->columns[layout.count].heading)
		layout.count++;
	for (size_t row = 0; row < table->count; row++) {
		struct text_line line = line_at(table, row);

		for (size_t i = 0; i < layout.count; i++) {
			SCOPED(free) char *text = text_escaped(cell_of(&line, i));

			layout.used[i] |= text_width(text) > 0;
		}
	}
	return layout;
}

static void put_aligned(const struct text_table *table, struct output *output)
{
	SCOPED(table_sink) struct table_sink *sink = aligned_writer(output, NULL);
	struct layout layout = lay_out(table);
	struct column columns[TEXT_COLUMNS_MAX];
	size_t shown[TEXT_COLUMNS_MAX], count = 0;

	for (size_t i = 0; i < layout.count; i++) {
		bool is_number = table->columns[i].type == TEXT_NUMBER;

		columns[count] = (struct column){ table->columns[i].heading,
						  is_number ? COLUMN_COUNT : COLUMN_TEXT,
						  .aligned_max = ALIGNED_MAX };
		if (layout.used[i])
			shown[count++] = i;
	}
	sink->begin(sink, columns, count);
	for (size_t row = 0; row < table->count; row++) {
		struct text_line line = line_at(table, row);
		struct cell cells[TEXT_COLUMNS_MAX];

		for (size_t i = 0; i < count; i++)
			cells[i] = cell_text(cell_of(&line, shown[i]));
		sink->row(sink, cells);
	}
	sink->end(sink);
}

static void put_notes(const char *lead, const struct notes *notes, struct output *output)
{
	VECTOR_EACH(note, notes) {
		SCOPED(free) char *text = text_escaped(*note);

		output_printf(output, "%s%s\n", lead, text);
	}
}

void text_table_align(const struct text_table *table, struct output *output)
{
	SCOPED(free) char *raw = summary_line(table->summary);
	SCOPED(free) char *summary = text_escaped(raw);
	const struct showing *showing = table->showing;
	SCOPED(free) char *window = text_escaped(showing->window);

	if (table->count)
		put_aligned(table, output);
	if (table->folded)
		output_printf(output, "%s\n", table->folded);
	output_printf(output, "%swindow: %s\n", table->count || table->folded ? "\n" : "", window);
	put_notes("warning: ", showing->warnings, output);
	/* People read a failed job's log from its end, so what failed comes last. */
	if (showing->outcome == OUTCOME_FAIL && showing->reasons->count) {
		output_text(output, "Apart from what failed, the gate could not decide:\n");
		put_notes("  - ", showing->reasons, output);
	}
	output_printf(output, "%s\n", summary);
	if (showing->outcome != OUTCOME_FAIL)
		put_notes("  - ", showing->reasons, output);
}

/* No less than TEXT takes as a code span, with what stands around it in a list or a table. */
static size_t markdown_size(const char *text)
{
	SCOPED(free) char *escaped = text_escaped(text);
	size_t size = strlen(" \n- Cannot decide: ``");

	for (const char *at = escaped; *at; at++)
		size += *at == '`' ? 3 : *at == '|' ? 2 : 1;
	return size;
}

/* Takes SIZE from *ROOM if it is there. */
static bool take_room(size_t *room, size_t size)
{
	bool fits = size <= *room;

	*room -= fits ? size : 0;
	return fits;
}

static bool put_markdown_row(struct output *output, const struct layout *layout,
			     const struct text_line *line, size_t *room)
{
	size_t size = 0;

	for (size_t i = 0; i < layout->count; i++)
		size += layout->columns[i].type == TEXT_NAME ? markdown_size(cell_of(line, i))
							     : strlen(cell_of(line, i)) + 4;
	if (!take_room(room, size))
		return false;
	for (size_t i = 0; i < layout->count; i++) {
		const char *bold = !i && line->fails ? "**" : "";

		if (!layout->used[i])
			continue;
		output_text(output, "| ");
		if (layout->columns[i].type == TEXT_NAME)
			markdown_put_code(output, cell_of(line, i), true);
		else
			output_printf(output, "%s%s%s", bold, cell_of(line, i), bold);
		output_text(output, " ");
	}
	output_text(output, "|\n");
	return true;
}

static void put_markdown_heading(struct output *output, const struct layout *layout)
{
	output_text(output, "\n");
	for (size_t i = 0; i < layout->count; i++) {
		if (layout->used[i])
			output_printf(output, "| %s ", layout->columns[i].heading);
	}
	output_text(output, "|\n");
	for (size_t i = 0; i < layout->count; i++) {
		if (layout->used[i])
			output_text(output,
				    layout->columns[i].type == TEXT_NUMBER ? "|--:" : "|---");
	}
	output_text(output, "|\n");
}

static void put_markdown_notes(struct output *output, const char *label, const struct notes *notes)
{
	size_t room = MARKDOWN_NOTES_BYTES, shown = 0;

	output_text(output, notes->count ? "\n" : "");
	for (; shown < notes->count && take_room(&room, markdown_size(notes->at[shown])); shown++) {
		output_printf(output, "- %s: ", label);
		markdown_put_code(output, notes->at[shown], false);
		output_text(output, "\n");
	}
	if (shown < notes->count)
		output_printf(output, "- %s: %zu more, which are in the job's log\n", label,
			      notes->count - shown);
}

static void put_markdown_summary(struct output *output, const struct summary *summary)
{
	output_printf(output, "**%s**%s", summary->result, summary->detail ? "; " : "");
	if (summary->names_row)
		markdown_put_code(output, summary->detail, false);
	else if (summary->detail)
		output_text(output, summary->detail);
	output_text(output, "\n");
}

void text_table_markdown(const struct text_table *table, struct output *output)
{
	struct layout layout = lay_out(table);
	size_t room = MARKDOWN_ROWS_BYTES, shown = 0;

	put_markdown_summary(output, table->summary);
	put_markdown_notes(output, "Cannot decide", table->showing->reasons);
	put_markdown_notes(output, "Warning", table->showing->warnings);
	output_text(output, "\nWindow: ");
	markdown_put_code(output, table->showing->window, false);
	output_text(output, "\n");
	if (table->count)
		put_markdown_heading(output, &layout);
	for (; shown < table->count; shown++) {
		struct text_line line = line_at(table, shown);

		if (!put_markdown_row(output, &layout, &line, &room))
			break;
	}
	if (shown < table->count)
		output_printf(
			output,
			"\n%zu more row%s not shown, to fit a job summary (see --format csv)\n",
			table->count - shown, plural(table->count - shown));
	if (table->folded)
		output_printf(output, "\n%s\n", table->folded);
}
