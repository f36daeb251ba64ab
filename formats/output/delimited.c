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
	struct text row;
};

static void print_awkward_text(const struct delimited *writer, struct text *to, const char *raw)
{
	SCOPED(free) char *escaped = text_escaped(raw);
	/*
	 * Importers often split at both commas and semicolons, so either needs quotes. In TSV, only
	 * a quote at the start of a cell does.
	 */
	bool quoted =
		writer->dialect.separator == '\t' ? *raw == '"' : strpbrk(raw, "\",;") != NULL;

	text_add(to, "\"", quoted);
	text_add(to, "'", text_needs_apostrophe(raw));
	for (const char *at = escaped; *at; at++) {
		text_add(to, "\"", quoted && *at == '"');
		text_add(to, at, 1);
	}
	text_add(to, "\"", quoted);
}

static inline bool is_plain(unsigned char c)
{
	/* One bit for each character: those that print, without " , ; and the backslash. */
	static const uint64_t plain[4] = { ~0ULL << ' ' &
						   ~(1ULL << '"' | 1ULL << ',' | 1ULL << ';'),
					   ~0ULL >> 1 & ~(1ULL << ('\\' - 64)) };

	return plain[c / 64] >> c % 64 & 1;
}

static void print_text(const struct delimited *writer, struct text *to, const char *raw)
{
	size_t length = 0;

	while (is_plain(raw[length]))
		length++;
	if (!raw[length] && (*raw > '@' || !text_needs_apostrophe(raw)))
		text_add(to, raw, length);
	else
		print_awkward_text(writer, to, raw);
}

static void delimited_print(const struct table_sink *sink, struct text *to, size_t first,
			    const struct cell *cells, size_t count)
{
	const struct delimited *writer = (const struct delimited *)sink;
	const struct dialect dialect = writer->dialect;
	const enum column_type *types = writer->types.at + first;
	/* For numbers and separators, and for the end of the line and of the text. */
	size_t room = count * (NUMBER_ROOM + 1) + 2;

	VECTOR_RESERVE(to, room);

	char *at = to->at + to->count;

	for (size_t i = 0; i < count; i++) {
		if (cells[i].is_number) {
			char *end =
				cell_put_number(at, cells[i].number, cell_type(&cells[i], types[i]),
						writer->unit, dialect.decimal_mark);

			at = number_pad_for_sheet(at, end);
		} else if (cells[i].text) {
			to->count = at - to->at;
			print_text(writer, to, cells[i].text);
			VECTOR_RESERVE(to, room);
			at = to->at + to->count;
		}
		*at++ = dialect.separator;
	}
	if (count && first + count == writer->types.count) {
		at--;
		if (dialect.for_excel)
			*at++ = '\r';
		*at++ = '\n';
	}
	*at = '\0';
	to->count = at - to->at;
}

static bool delimited_write(struct table_sink *sink, const char *rows, size_t size)
{
	struct output *output = ((struct delimited *)sink)->output;

	output_write(output, rows, size);
	return !output->failure;
}

static bool delimited_row(struct table_sink *sink, const struct cell *cells)
{
	struct delimited *writer = (struct delimited *)sink;

	writer->row.count = 0;
	delimited_print(sink, &writer->row, 0, cells, writer->types.count);
	return delimited_write(sink, writer->row.at, writer->row.count);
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
	delimited_row(sink, headings);
	for (size_t i = 0; i < count; i++)
		free((char *)headings[i].text);
}

static void delimited_end(struct table_sink *sink UNUSED)
{
}

static void delimited_destroy(struct table_sink *sink)
{
	struct delimited *writer = (struct delimited *)sink;

	free(writer->types.at);
	free(writer->row.at);
	free(writer);
}

static struct table_sink *delimited_create(struct output *output, const struct time_unit *unit,
					   struct dialect dialect)
{
	struct delimited *writer = NEW(struct delimited);

	*writer = (struct delimited){
		{ delimited_begin, delimited_row, delimited_end, delimited_destroy, delimited_print,
		  delimited_write },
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
