/* CSV after RFC 4180, and its relatives. */
#include "formats/output/writer.h"

#include "util/number.h"
#include "util/text.h"

struct dialect {
	char separator, decimal_mark;
	bool for_excel; /* which needs a BOM to know UTF-8, and expects CRLF */
};

struct delimited {
	struct table_sink sink;
	struct output *output;
	const struct time_unit *unit;
	struct dialect dialect;
	VECTOR(enum column_type) types;
	struct text escaped;
};

/* A spreadsheet would take such a cell for a formula, or drop its apostrophe. */
static bool needs_apostrophe(char first)
{
	return first == '=' || first == '+' || first == '-' || first == '@' || first == '\'';
}

static void put_awkward_text(struct delimited *writer, const char *raw)
{
	struct text *text = &writer->escaped;

	text->count = 0;
	text_add(text, "'", needs_apostrophe(*raw));
	text_add_escaped(text, raw);

	/* Importers often split at both commas and semicolons. In TSV only a first quote misleads.
	 */
	bool quoted =
		writer->dialect.separator == '\t' ? *raw == '"' : strpbrk(raw, "\",;") != NULL;

	output_write(writer->output, "\"", quoted);
	for (const char *at = text->at; *at; at++) {
		output_write(writer->output, "\"", quoted && *at == '"');
		output_write(writer->output, at, 1);
	}
	output_write(writer->output, "\"", quoted);
}

static inline bool is_plain(char c)
{
	return c >= ' ' && c <= '~' && c != '"' && c != ',' && c != ';' && c != '\\';
}

/* Most names are short and plain, and go straight into the buffer. */
static inline void put_text(struct delimited *writer, const char *raw)
{
	enum {
		SHORT = 64
	};
	char *to = output_reserve(writer->output, SHORT);
	size_t length = 0;

	for (; length < SHORT && is_plain(raw[length]); length++)
		to[length] = raw[length];
	if (raw[length] || needs_apostrophe(*raw))
		put_awkward_text(writer, raw);
	else
		writer->output->at += length;
}

static void put_row(struct delimited *writer, const struct cell *cells)
{
	struct output *output = writer->output;
	const struct dialect dialect = writer->dialect;

	for (size_t i = 0; i < writer->types.count; i++) {
		if (cells[i].text)
			put_text(writer, cells[i].text);

		char *to = output_reserve(output, NUMBER_ROOM + 2);

		if (cells[i].is_number)
			to = cell_put_number(to, cells[i].number, writer->types.at[i], writer->unit,
					     dialect.decimal_mark);
		*to = dialect.separator;
		output->at = to + 1;
	}
	output->at--;
	if (dialect.for_excel)
		*output->at++ = '\r';
	*output->at++ = '\n';
}

static void delimited_begin(struct table_sink *sink, const struct column *columns, size_t count)
{
	struct delimited *writer = (struct delimited *)sink;

	if (writer->types.count)
		return;
	if (writer->dialect.for_excel)
		output_text(writer->output, "\xef\xbb\xbf");

	SCOPED(free) struct cell *headings = xcalloc(count, sizeof(*headings));

	for (size_t i = 0; i < count; i++) {
		*VECTOR_PUSH(&writer->types) = columns[i].type;
		headings[i] = cell_text(column_heading(&columns[i], writer->unit));
	}
	put_row(writer, headings);
	for (size_t i = 0; i < count; i++)
		free((char *)headings[i].text);
}

static bool delimited_row(struct table_sink *sink, const struct cell *cells)
{
	struct delimited *writer = (struct delimited *)sink;

	put_row(writer, cells);
	return !writer->output->failure;
}

static void delimited_end(struct table_sink *sink UNUSED)
{
}

static void delimited_destroy(struct table_sink *sink)
{
	struct delimited *writer = (struct delimited *)sink;

	free(writer->types.at);
	free(writer->escaped.at);
	free(writer);
}

static struct table_sink *delimited_create(struct output *output, const struct time_unit *unit,
					   struct dialect dialect)
{
	struct delimited *writer = NEW(struct delimited);

	*writer = (struct delimited){
		{ delimited_begin, delimited_row, delimited_end, delimited_destroy },
		output,
		unit,
		dialect,
	};
	return &writer->sink;
}

struct table_sink *csv_writer(struct output *output, const struct time_unit *unit)
{
	return delimited_create(output, unit, (struct dialect){ ',', '.' });
}

struct table_sink *tsv_writer(struct output *output, const struct time_unit *unit)
{
	return delimited_create(output, unit, (struct dialect){ '\t', '.' });
}

struct table_sink *excel_writer(struct output *output, const struct time_unit *unit)
{
	return delimited_create(output, unit, (struct dialect){ ',', '.', .for_excel = true });
}

struct table_sink *excel_eu_writer(struct output *output, const struct time_unit *unit)
{
	return delimited_create(output, unit, (struct dialect){ ';', ',', .for_excel = true });
}
