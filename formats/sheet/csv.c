#include "formats/sheet/csv.h"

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
