#include "analyzer/gate/text_table.h"

#include "formats/output/markup.h"
#include "formats/output/writer.h"
#include "util/text.h"

/* One long name must not push every row off the screen. */
#define ALIGNED_MAX 48
/* GitHub drops a step's summary that is over 1 MiB. This leaves room for the step's own text. */
#define MARKDOWN_ROWS_BYTES (800 << 10)
#define MARKDOWN_NOTES_BYTES (50 << 10)

/* A number is written into ROOM. */
static const char *cell_of(const struct shown_row *row, enum shown_field field,
			   struct short_text *room)
{
	int64_t number = row->numbers[field];

	if (!shown_is_number(field))
		return row->texts[field] ?: "";
	if (field == SHOWN_BEFORE || field == SHOWN_AFTER)
		*room = quantity_text(number, row->metric->dimension);
	else
		*room = change_text(row->metric->dimension, row->numbers[SHOWN_BEFORE], number,
				    field == SHOWN_CHANGE ? "+" : "");
	return room->at;
}

static bool is_name(enum shown_field field)
{
	return field >= SHOWN_SUBJECT && !shown_is_number(field);
}

/* Sets USED for each field that is not empty in every row. */
static void find_used(const struct text_table *table, bool used[SHOWN_FIELDS])
{
	for (size_t i = 0; i < table->count; i++) {
		struct shown_row row = showing_row(table->showing, i);

		for (enum shown_field field = 0; field < SHOWN_FIELDS; field++) {
			SCOPED(free) char *text = text_escaped(row.texts[field]);

			used[field] |= shown_is_number(field) ? row.numbers[field] != NO_VALUE
							      : text_width(text) > 0;
		}
	}
}

static void put_aligned(const struct text_table *table, struct output *output)
{
	SCOPED(table_sink) struct table_sink *sink = aligned_writer(output, NULL);
	struct column columns[SHOWN_FIELDS];
	enum shown_field fields[SHOWN_FIELDS];
	bool used[SHOWN_FIELDS] = { 0 };
	size_t count = 0;

	find_used(table, used);
	for (const struct shown_column *column = table->columns; column->heading; column++) {
		columns[count] = (struct column){ column->heading,
						  shown_is_number(column->field) ? COLUMN_COUNT
										 : COLUMN_TEXT,
						  .aligned_max = ALIGNED_MAX };
		if (used[column->field])
			fields[count++] = column->field;
	}
	sink->begin(sink, columns, count);
	for (size_t index = 0; index < table->count; index++) {
		struct shown_row row = showing_row(table->showing, index);
		struct short_text numbers[SHOWN_FIELDS];
		struct cell cells[SHOWN_FIELDS];

		for (size_t i = 0; i < count; i++)
			cells[i] = cell_text(cell_of(&row, fields[i], &numbers[i]));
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

void text_table_align(const struct text_table *table)
{
	const struct showing *showing = table->showing;
	struct output *output = showing->output;
	SCOPED(free) char *summary = text_escaped(showing->summary.line);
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
	if (showing->why.count) {
		output_text(output, "\nWhy:\n");
		why_write(&showing->why, output);
		output_text(output, "\n");
	}
	output_printf(output, "%s\n", summary);
	if (showing->outcome != OUTCOME_FAIL)
		put_notes("  - ", showing->reasons, output);
}

/* An upper bound on the bytes that TEXT takes as a code span in a list or a table. */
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

static bool put_markdown_row(const struct text_table *table, const bool *used, size_t index,
			     size_t *room)
{
	struct shown_row row = showing_row(table->showing, index);
	struct output *output = table->showing->output;
	struct short_text number;
	size_t size = 0;

	for (const struct shown_column *column = table->columns; column->heading; column++) {
		const char *cell = cell_of(&row, column->field, &number);

		size += is_name(column->field) ? markdown_size(cell) : strlen(cell) + 4;
	}
	if (!take_room(room, size))
		return false;
	for (const struct shown_column *column = table->columns; column->heading; column++) {
		const char *cell = cell_of(&row, column->field, &number);
		const char *bold = column->field == SHOWN_VERDICT && row.fails ? "**" : "";

		if (!used[column->field])
			continue;
		output_text(output, "| ");
		if (is_name(column->field))
			markdown_put_code(output, cell, true);
		else
			output_printf(output, "%s%s%s", bold, cell, bold);
		output_text(output, " ");
	}
	output_text(output, "|\n");
	return true;
}

static void put_markdown_heading(const struct text_table *table, const bool *used)
{
	SCOPED(free) struct text names = { 0 }, rules = { 0 };

	for (const struct shown_column *column = table->columns; column->heading; column++) {
		if (!used[column->field])
			continue;
		text_printf(&names, "| %s ", column->heading);
		text_printf(&rules, "|--%s", shown_is_number(column->field) ? ":" : "-");
	}
	output_printf(table->showing->output, "\n%s|\n%s|\n", names.at, rules.at);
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
	const char *rest = summary->line + summary->result_length;

	output_printf(output, "**%.*s**%s", (int)summary->result_length, summary->line,
		      summary->names_row ? "; " : rest);
	if (summary->names_row)
		markdown_put_code(output, rest + strlen("; "), false);
	output_text(output, "\n");
}

static void put_markdown_why(struct output *output, const struct why *why)
{
	output_text(output, why->count ? "\nWhy:\n\n" : "");
	VECTOR_EACH(line, why) {
		output_text(output, line->kind == WHY_PART ? "  - " : "- ");
		markdown_put_code(output, line->text + strspn(line->text, " "), false);
		output_text(output, "\n");
	}
}

void text_table_markdown(const struct text_table *table)
{
	struct output *output = table->showing->output;
	bool used[SHOWN_FIELDS] = { 0 };
	size_t room = MARKDOWN_ROWS_BYTES, shown = 0;

	find_used(table, used);
	put_markdown_summary(output, &table->showing->summary);
	put_markdown_notes(output, "Cannot decide", table->showing->reasons);
	put_markdown_notes(output, "Warning", table->showing->warnings);
	output_text(output, "\nWindow: ");
	markdown_put_code(output, table->showing->window, false);
	output_text(output, "\n");
	put_markdown_why(output, &table->showing->why);
	if (table->count)
		put_markdown_heading(table, used);
	while (shown < table->count && put_markdown_row(table, used, shown, &room))
		shown++;
	if (shown < table->count)
		output_printf(
			output,
			"\n%zu more row%s not shown, to fit a job summary (see --format csv)\n",
			table->count - shown, plural(table->count - shown));
	if (table->folded)
		output_printf(output, "\n%s\n", table->folded);
}
