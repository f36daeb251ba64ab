/* The formats that a table can be printed in. */
#ifndef FORMATS_OUTPUT_WRITER_H
#define FORMATS_OUTPUT_WRITER_H

#include "formats/output/table.h"
#include "util/number.h"
#include "util/output.h"

struct time_unit {
	const char *name;
	unsigned int decimals;
};

struct output_format {
	const char *name;
	/* UNIT is NULL unless the user chose one. The sink does not own OUTPUT. */
	struct table_sink *(*create)(struct output *output, const struct time_unit *unit);
	bool for_spreadsheet; /* Times are relative and in ms, unless the user says otherwise. */
	bool is_one_total; /* It can show only totals, and only one value. */
};

/* Both end with a NULL name. The first of each is the default. */
extern const struct output_format output_formats[];
extern const struct time_unit time_units[];

/* An unknown name gets the list of valid ones. */
struct error *output_format_find(const char *name, const struct output_format **ret) MUST_CHECK;
struct error *time_unit_find(const char *name, const struct time_unit **ret) MUST_CHECK;

struct table_sink *csv_writer(struct output *output, const struct time_unit *unit);
struct table_sink *tsv_writer(struct output *output, const struct time_unit *unit);
struct table_sink *excel_writer(struct output *output, const struct time_unit *unit);
struct table_sink *excel_eu_writer(struct output *output, const struct time_unit *unit);
struct table_sink *json_writer(struct output *output, const struct time_unit *unit);
struct table_sink *folded_writer(struct output *output, const struct time_unit *unit);
struct table_sink *aligned_writer(struct output *output, const struct time_unit *unit);

/* For writers: the heading with its unit, still raw, for the caller to free. */
char *column_heading(const struct column *column, const struct time_unit *unit);

/* For writers: a number of this type, exactly; see number_put(). */
static inline char *cell_put_number(char *to, int64_t number, enum column_type type,
				    const struct time_unit *unit, char decimal_mark)
{
	unsigned int decimals = type == COLUMN_PERCENT || type == COLUMN_DECIMAL ? 3
				: unit && column_is_time(type)			 ? unit->decimals
										 : 0;

	if (decimals || (number < 0 && type != COLUMN_ID))
		return number_put_fixed(to, number, decimals, decimal_mark);
	if ((uint64_t)number >= 10)
		return number_put(to, number);
	*to = (char)('0' + number);
	return to + 1;
}

/* Raw text as a JSON string, escaped as in every table; NULL gives null. Safe inside HTML too. */
void json_put_text(struct output *output, const char *text);

#endif
