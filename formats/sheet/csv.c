#include "formats/sheet/csv.h"

#include <strings.h>

#include "formats/sheet/saved_text.h"

/* Copies a quoted part from *FROM, which is at its opening quote, to TO, and returns TO's end. */
static char *unquote(struct csv_reader *csv, char **from, char *to)
{
	char *at = *from + 1;

	for (; *at && (*at != '"' || at[1] == '"'); at++) {
		at += *at == '"';
		csv->next_line += *at == '\n';
		*to++ = *at;
	}
	csv->open_quote = !*at;
	*from = at + !csv->open_quote;
	return to;
}

bool csv_next_row(struct csv_reader *csv)
{
	char stop = csv->separator;

	if (!*csv->at)
		return false;
	csv->line = csv->next_line++;
	for (csv->cell_count = 0; stop == csv->separator;) {
		char *cell = csv->at, *to = cell, *from = cell + strspn(cell, " ");

		if (*from == '"')
			to = unquote(csv, &from, to);
		while (*from && *from != '\n' && *from != csv->separator)
			*to++ = *from++;
		stop = *from;
		csv->at = from + (stop != '\0');
		*to = '\0';
		if (csv->cell_count < CSV_COLUMNS_MAX)
			csv->cells[csv->cell_count++] = saved_text_trim(cell);
	}
	return true;
}

static bool match_header(const struct csv_reader *csv, const char *const *names, size_t count,
			 size_t needed, struct csv_header *header)
{
	for (size_t name = 0; name < count; name++) {
		size_t column = 0;

		while (column < csv->cell_count && strcasecmp(csv->cells[column], names[name]) != 0)
			column++;
		if (column == csv->cell_count && name < needed)
			return false;
		header->columns[name] = column < csv->cell_count ? column : CSV_COLUMNS_MAX;
	}
	header->separator = csv->separator;
	header->width = csv->cell_count;
	return true;
}

bool csv_find_header(const char *text, const char *const *names, size_t count, size_t needed,
		     struct csv_header *header)
{
	const char *line = text;

	for (header->line = 1; header->line <= CSV_HEADER_LINES && *line; header->line++) {
		size_t length = strcspn(line, "\n");

		length += line[length] == '\n';
		header->end = line + length - text;
		for (const char *separator = ",;\t|"; *separator; separator++) {
			SCOPED(free) char *copy = xstrndup(line, MIN(length, CSV_HEADER_BYTES));
			struct csv_reader csv = { .at = copy, .separator = *separator };

			if (csv_next_row(&csv) && match_header(&csv, names, count, needed, header))
				return true;
		}
		line += length;
	}
	return false;
}
