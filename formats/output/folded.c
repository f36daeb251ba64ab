/*
 * "a;b;c 42", as flame-graph tools read it. The frames are a row's keys, and the number is its last
 * cell.
 */
#include "formats/output/writer.h"

#include "util/text.h"

struct folded {
	struct table_sink sink;
	struct output *output;
	const struct time_unit *unit;
	VECTOR(struct column) columns; /* without their names */
};

static void folded_begin(struct table_sink *sink, const struct column *columns, size_t count)
{
	struct folded *writer = (struct folded *)sink;

	for (size_t i = writer->columns.count; i < count; i++) {
		struct column *column = VECTOR_PUSH(&writer->columns);

		*column = columns[i];
		column->name = NULL;
	}
}

static void put_number(struct folded *writer, const struct cell *cell, enum column_type type)
{
	struct output *output = writer->output;

	output->at = cell_put_number(output_reserve(output, NUMBER_ROOM), cell->number,
				     cell_type(cell, type), writer->unit, '.');
}

/*
 * The space before a number that ends TEXT, as in "Worker 3" or "load 0.5", or NULL. At the end of
 * the last frame, flamegraph.pl would take that number for the first count of a differential graph.
 */
static char *space_before_number(char *text)
{
	static const char digits[] = "0123456789";
	char *space = strrchr(text, ' ');

	if (!space || !is_digit(space[1]))
		return NULL;

	const char *at = space + 1 + strspn(space + 1, digits);

	if (*at == '.')
		at += 1 + strspn(at + 1, digits);
	return *at ? NULL : space;
}

/*
 * The format has no quoting, so a semicolon that parts no frames is escaped like a control byte,
 * and so is a space that would be misread.
 */
static void put_key(struct folded *writer, const struct cell *cell, const struct column *column,
		    bool is_last)
{
	if (cell->is_number) {
		put_number(writer, cell, column->type);
		return;
	}

	SCOPED(free) char *escaped = text_escaped(cell->text ?: "[unknown]");

	for (char *rest = escaped, *part; (part = strsep(&rest, ";"));) {
		char *space = is_last && !rest ? space_before_number(part) : NULL;

		if (space)
			output_printf(writer->output, "%.*s\\x20%s", (int)(space - part), part,
				      space + 1);
		else
			output_text(writer->output, part);
		if (rest)
			output_text(writer->output, column->has_frames ? ";" : "\\x3b");
	}
}

static bool folded_row(struct table_sink *sink, const struct cell *cells)
{
	struct folded *writer = (struct folded *)sink;
	size_t last = writer->columns.count - 1, keys = 0;

	if (!cells[last].is_number)
		return true;
	for (size_t i = 0; i < last; i++)
		keys += writer->columns.at[i].is_key;
	for (size_t i = 0, written = 0; i < last; i++) {
		if (!writer->columns.at[i].is_key)
			continue;
		output_text(writer->output, written++ ? ";" : "");
		put_key(writer, &cells[i], &writer->columns.at[i], written == keys);
	}
	output_text(writer->output, keys ? " " : "all ");
	put_number(writer, &cells[last], writer->columns.at[last].type);
	output_text(writer->output, "\n");
	return !writer->output->failure;
}

static void folded_end(struct table_sink *sink UNUSED)
{
}

static void folded_destroy(struct table_sink *sink)
{
	struct folded *writer = (struct folded *)sink;

	free(writer->columns.at);
	free(writer);
}

struct table_sink *folded_writer(struct output *output, const struct time_unit *unit)
{
	struct folded *writer = NEW(struct folded);

	*writer = (struct folded){ { folded_begin, folded_row, folded_end, folded_destroy },
				   output,
				   unit };
	return &writer->sink;
}
