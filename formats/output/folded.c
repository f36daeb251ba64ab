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

/* The format has no quoting, so a semicolon that parts no frames is escaped like a control byte. */
static void put_key(struct folded *writer, const struct cell *cell, const struct column *column)
{
	if (cell->is_number) {
		put_number(writer, cell, column->type);
		return;
	}

	SCOPED(free) char *escaped = text_escaped(cell->text ?: "[unknown]");

	for (char *rest = escaped, *part; (part = strsep(&rest, ";"));) {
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
	for (size_t i = 0; i < last; i++) {
		if (!writer->columns.at[i].is_key)
			continue;
		output_text(writer->output, keys++ ? ";" : "");
		put_key(writer, &cells[i], &writer->columns.at[i]);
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
