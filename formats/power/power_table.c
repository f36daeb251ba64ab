#include "formats/power/power_table.h"

#include <inttypes.h>
#include <math.h>

#include "formats/sheet/csv.h"
#include "formats/sheet/local_number.h"

enum {
	CPUS,
	FREQ_KHZ,
	POWER_MW,
	IDLE_STATE,
	FIELDS
};
#define NEEDED_FIELDS IDLE_STATE
/* A lower one was surely meant as MHz or GHz. */
#define KHZ_MIN 10000
#define IDLE_STATE_MAX 1000

static const char *const field_names[FIELDS] = { "cpus", "freq_khz", "power_mw", "idle_state" };

struct row {
	const char *fields[FIELDS];
	size_t line;
};

static bool is_passed_over(const struct csv_reader *csv, const struct row *row)
{
	bool is_empty = true;

	for (size_t field = 0; field < FIELDS; field++)
		is_empty &= !*row->fields[field];
	return is_empty || *csv_cell(csv, 0) == '#';
}

/* Reads CELL times SCALE, rounded, which has to lie from LOW to HIGH. */
static struct error *read_number(const char *cell, char mark, int64_t scale, int64_t low,
				 int64_t high, int64_t *ret)
{
	SCOPED(free) struct text plain = { 0 };
	char *end;

	if (!*cell)
		return error_new("it is empty");
	TRY(local_number_normalize(cell, mark, &plain));

	double number = round(strtod(plain.at, &end) * (double)scale);

	if (*end || !is_digit(plain.at[*plain.at == '.']) || number < (double)low ||
	    number > (double)high)
		return error_new("'%s' is not a number from %" PRId64 " to %" PRId64, cell,
				 low / scale, high / scale);
	*ret = (int64_t)number;
	return NULL;
}

static struct error *add_row(struct power_model *model, const char *const *fields, char mark)
{
	int64_t khz = ANY_FREQUENCY, idle_state = NOT_IDLE, microwatts = 0;
	/* A frequency in kHz has no decimals, so any mark in it sets off thousands. */
	char khz_mark = strchr(fields[FREQ_KHZ], '.') ? ',' : '.';

	if (*fields[IDLE_STATE])
		TRY(error_wrap(
			read_number(fields[IDLE_STATE], mark, 1, 0, IDLE_STATE_MAX, &idle_state),
			"idle_state"));
	if (*fields[FREQ_KHZ] || idle_state == NOT_IDLE)
		TRY(error_wrap(
			read_number(fields[FREQ_KHZ], khz_mark, 1, KHZ_MIN, UINT32_MAX, &khz),
			"freq_khz"));
	TRY(error_wrap(read_number(fields[POWER_MW], mark, 1000, 0, MICROWATTS_MAX, &microwatts),
		       "power_mw"));
	return error_wrap(
		power_model_add(model, fields[CPUS],
				(struct power_entry){ 0, (int32_t)idle_state, khz, microwatts }),
		"cpus");
}

struct error *power_table_parse(const char *text, struct power_model *model)
{
	struct csv_header header;

	if (!csv_find_header(text, field_names, FIELDS, NEEDED_FIELDS, &header))
		return error_new(
			"it is neither the kernel's energy model, as `grep -r . "
			"/sys/kernel/debug/energy_model` prints it, nor a CSV file with the "
			"columns cpus, freq_khz and power_mw");

	SCOPED(free) char *body = xstrdup(text + header.end);
	SCOPED(free) VECTOR(struct row) rows = { 0 };
	struct csv_reader csv = { body, header.separator, .next_line = header.line + 1 };
	char mark = 0;

	while (csv_next_row(&csv)) {
		struct row row = { .line = csv.line };

		for (size_t field = 0; field < FIELDS; field++)
			row.fields[field] = csv_cell(&csv, header.columns[field]);
		if (is_passed_over(&csv, &row))
			continue;
		if (csv.open_quote)
			return error_new("line %zu: a quote is not closed", row.line);
		for (size_t column = header.width; column < csv.cell_count; column++) {
			if (*csv.cells[column])
				return error_new(
					"line %zu has more cells than the header; a cell that "
					"holds '%c' needs quotes",
					row.line, header.separator);
		}
		mark = (char)(mark ?: local_number_mark(row.fields[POWER_MW]));
		*VECTOR_PUSH(&rows) = row;
	}
	if (!mark && header.separator == ',')
		mark = '.';
	VECTOR_EACH(row, &rows)
		TRY(error_wrap(add_row(model, row->fields, mark), "line %zu", row->line));
	return NULL;
}
