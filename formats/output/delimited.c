/* CSV after RFC 4180, and its relatives. */
#include "formats/output/writer.h"

#include "util/number.h"
#include "util/text.h"

#define SHORT_TEXT 64
#define CELL_ROOM (MAX(SHORT_TEXT, NUMBER_ROOM) + 2)

struct dialect {
	char separator, decimal_mark;
	bool for_excel; /* which needs a BOM to know UTF-8, and expects CRLF */
};

/*
 * The first columns of a row are times that mostly repeat the row above, so their text is reused.
 */
#define LEADING_COLUMNS 4

struct last_time {
	int64_t number;
	size_t length; /* 0 before the first */
	char text[NUMBER_ROOM];
};

struct delimited {
	struct table_sink sink;
	struct output *output;
	const struct time_unit *unit;
	struct dialect dialect;
	VECTOR(enum column_type) types;
	struct text escaped;
	struct last_time last_times[LEADING_COLUMNS];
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

	/*
	 * Importers often split at both commas and semicolons, so either needs quotes. In TSV, only
	 * a quote at the start of a cell does.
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

static inline bool is_plain(unsigned char c)
{
	/* One bit for each character: those that print, without " , ; and the backslash. */
	static const uint64_t plain[4] = { ~0ULL << ' ' &
						   ~(1ULL << '"' | 1ULL << ',' | 1ULL << ';'),
					   ~0ULL >> 1 & ~(1ULL << ('\\' - 64)) };

	return plain[c / 64] >> c % 64 & 1;
}

/* Most names are short and plain, and go straight into the buffer. Leaves room for a line's end. */
static inline char *put_text(struct delimited *writer, char *to, const char *raw)
{
	size_t length = 0;

	for (unsigned char c; is_plain(c = raw[length]) && length < SHORT_TEXT; length++)
		to[length] = (char)c;
	if (!raw[length] && !needs_apostrophe(*raw))
		return to + length;
	writer->output->at = to;
	put_awkward_text(writer, raw);
	return output_reserve(writer->output, 2);
}

static inline char *put_number(struct delimited *writer, char *to, size_t column,
			       const struct cell *cell)
{
	int64_t number = cell->number;
	enum column_type type = writer->types.at[column];
	char mark = writer->dialect.decimal_mark;

	if (column >= LEADING_COLUMNS || !column_is_time(type))
		return cell_put_number(to, number, cell_type(cell, type), writer->unit, mark);

	struct last_time *last = &writer->last_times[column];

	if (last->number != number || !last->length) {
		last->number = number;
		last->length =
			cell_put_number(last->text, number, type, writer->unit, mark) - last->text;
	}
	memcpy(to, last->text, sizeof(last->text));
	return to + last->length;
}

static void put_row(struct delimited *writer, const struct cell *cells)
{
	struct output *output = writer->output;
	const struct dialect dialect = writer->dialect;
	char *to = output->at;

	for (size_t i = 0, count = writer->types.count; i < count; i++) {
		if (output->end - to < CELL_ROOM) {
			output->at = to;
			to = output_reserve(output, CELL_ROOM);
		}
		if (cells[i].is_number)
			to = put_number(writer, to, i, &cells[i]);
		else if (cells[i].text)
			to = put_text(writer, to, cells[i].text);
		*to++ = dialect.separator;
	}
	to--;
	if (dialect.for_excel)
		*to++ = '\r';
	*to++ = '\n';
	output->at = to;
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
