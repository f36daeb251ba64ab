/* The formats that a table can be printed in. */
#ifndef FORMATS_OUTPUT_WRITER_H
#define FORMATS_OUTPUT_WRITER_H

#include "formats/output/table.h"
#include "formats/output/time_unit.h"
#include "util/output.h"

struct output_format {
	const char *name;
	/* UNIT is NULL unless the user chose one. The sink does not own OUTPUT. */
	struct table_sink *(*create)(struct output *output, const struct time_unit *unit);
	bool for_spreadsheet; /* Times are relative and in ms, unless the user says otherwise. */
	bool is_one_total; /* It can show only totals, and only one value. */
};

/* It ends with a NULL name. The first is the default. */
extern const struct output_format output_formats[];

/* An unknown name gets the list of valid ones. */
struct error *output_format_find(const char *name, const struct output_format **ret) MUST_CHECK;

struct table_sink *csv_writer(struct output *output, const struct time_unit *unit);
struct table_sink *tsv_writer(struct output *output, const struct time_unit *unit);
struct table_sink *excel_writer(struct output *output, const struct time_unit *unit);
struct table_sink *excel_eu_writer(struct output *output, const struct time_unit *unit);
struct table_sink *json_writer(struct output *output, const struct time_unit *unit);
struct table_sink *folded_writer(struct output *output, const struct time_unit *unit);
struct table_sink *aligned_writer(struct output *output, const struct time_unit *unit);

/* Raw text as a JSON string, escaped as in every table; NULL gives null. Safe inside HTML too. */
void json_put_text(struct output *output, const char *text);

#endif
