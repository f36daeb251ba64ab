/* An array of objects, one row on each line. */
#include "formats/output/writer.h"

#include "util/number.h"
#include "util/text.h"

struct json_column {
	char *label; /* its name as a JSON string, with the colon */
	enum column_type type;
};

struct json {
	struct table_sink sink;
	struct output *output;
	const struct time_unit *unit;
	VECTOR(struct json_column) columns;
	bool has_rows;
};

static char *quoted(const char *raw)
{
	SCOPED(free) char *escaped = text_escaped(raw);
	struct text text = { 0 };

	text_add(&text, "\"", 1);
	for (const char *at = escaped; *at; at++) {
		text_add(&text, "\\", *at == '"' || *at == '\\');
		/* Inside a page, these could end the script that holds them. */
		if (*at == '<' || *at == '>' || *at == '&')
			text_printf(&text, "\\u%04x", *at);
		else
			text_add(&text, at, 1);
	}
	text_add(&text, "\"", 1);
	return text.at;
}

void json_put_text(struct output *output, const char *text)
{
	SCOPED(free) char *string = text ? quoted(text) : NULL;

	output_text(output, string ?: "null");
}

static void json_begin(struct table_sink *sink, const struct column *columns, size_t count)
{
	struct json *writer = (struct json *)sink;

	for (size_t i = writer->columns.count; i < count; i++) {
		SCOPED(free) char *heading = column_heading(&columns[i], writer->unit);
		SCOPED(free) char *string = quoted(heading);

		*VECTOR_PUSH(&writer->columns) =
			(struct json_column){ xasprintf("%s%s:", i ? "," : "", string),
					      columns[i].type };
	}
}

static bool json_row(struct table_sink *sink, const struct cell *cell)
{
	struct json *writer = (struct json *)sink;
	struct output *output = writer->output;

	output_text(output, writer->has_rows ? ",\n{" : "[\n{");
	writer->has_rows = true;
	VECTOR_EACH(column, &writer->columns) {
		output_text(output, column->label);
		if (cell->is_number)
			output->at =
				cell_put_number(output_reserve(output, NUMBER_ROOM), cell->number,
						cell_type(cell, column->type), writer->unit, '.');
		else
			json_put_text(output, cell->text);
		cell++;
	}
	output_text(output, "}");
	return !output->failure;
}

static void json_end(struct table_sink *sink)
{
	struct json *writer = (struct json *)sink;

	output_text(writer->output, writer->has_rows ? "\n]\n" : "[]\n");
}

static void json_destroy(struct table_sink *sink)
{
	struct json *writer = (struct json *)sink;

	VECTOR_EACH(column, &writer->columns)
		free(column->label);
	free(writer->columns.at);
	free(writer);
}

struct table_sink *json_writer(struct output *output, const struct time_unit *unit)
{
	struct json *writer = NEW(struct json);

	*writer = (struct json){ { json_begin, json_row, json_end, json_destroy }, output, unit };
	return &writer->sink;
}
