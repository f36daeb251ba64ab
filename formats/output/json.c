/* An array of objects, one row on each line. */
#include "formats/output/writer.h"

#include "util/number.h"
#include "util/text.h"

struct json_column {
	char *label; /* all that comes between the cell before and this one */
	enum column_type type;
};

struct json {
	struct table_sink sink;
	struct output *output;
	const struct time_unit *unit;
	VECTOR(struct json_column) columns;
	struct text row;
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
			(struct json_column){ xasprintf("%s%s:", i ? "," : ",\n{", string),
					      columns[i].type };
	}
}

/* Every row is printed as if another came before it. */
static void json_print(const struct table_sink *sink, struct text *to, size_t first,
		       const struct cell *cells, size_t count)
{
	const struct json *writer = (const struct json *)sink;

	for (size_t i = 0; i < count; i++) {
		const struct json_column *column = &writer->columns.at[first + i];
		char digits[NUMBER_ROOM];

		text_add(to, column->label, strlen(column->label));
		if (cells[i].is_number) {
			char *end = cell_put_number(digits, cells[i].number,
						    cell_type(&cells[i], column->type),
						    writer->unit, '.');

			text_add(to, digits, end - digits);
		} else {
			SCOPED(free) char *string = cells[i].text ? quoted(cells[i].text) : NULL;

			text_add(to, string ?: "null", strlen(string ?: "null"));
		}
		text_add(to, "}", first + i + 1 == writer->columns.count);
	}
}

static bool json_write(struct table_sink *sink, const char *rows, size_t size)
{
	struct json *writer = (struct json *)sink;

	if (size) {
		output_text(writer->output, writer->has_rows ? "," : "[");
		output_write(writer->output, rows + 1, size - 1);
		writer->has_rows = true;
	}
	return !writer->output->failure;
}

static bool json_row(struct table_sink *sink, const struct cell *cells)
{
	struct json *writer = (struct json *)sink;

	writer->row.count = 0;
	json_print(sink, &writer->row, 0, cells, writer->columns.count);
	return json_write(sink, writer->row.at, writer->row.count);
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
	free(writer->row.at);
	free(writer);
}

struct table_sink *json_writer(struct output *output, const struct time_unit *unit)
{
	struct json *writer = NEW(struct json);

	*writer = (struct json){ { json_begin, json_row, json_end, json_destroy, json_print,
				   json_write },
				 output,
				 unit };
	return &writer->sink;
}
