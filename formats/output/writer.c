#include "formats/output/writer.h"

#include "util/number.h"
#include "util/text.h"

const struct output_format output_formats[] = {
	{ "csv", csv_writer },
	{ "tsv", tsv_writer },
	{ "excel", excel_writer, .for_spreadsheet = true },
	{ "excel-eu", excel_eu_writer, .for_spreadsheet = true },
	{ "json", json_writer },
	{ "table", aligned_writer },
	{ "folded", folded_writer, .is_one_total = true },
	{ NULL },
};

const struct time_unit time_units[] = {
	{ "ns", 0 }, { "us", 3 }, { "ms", 6 }, { "s", 9 }, { NULL },
};

struct error *output_format_find(const char *name, const struct output_format **ret)
{
	SCOPED(free) struct text valid = { 0 };

	for (const struct output_format *format = output_formats; format->name; format++) {
		if (text_equal(format->name, name)) {
			*ret = format;
			return NULL;
		}
		text_list(&valid, "%s", format->name);
	}
	return error_new("there is no format '%s'; the formats are %s", name, valid.at);
}

struct error *time_unit_find(const char *name, const struct time_unit **ret)
{
	bool micro = text_equal(name, "\u00b5s") || text_equal(name, "\u03bcs");

	for (const struct time_unit *unit = time_units; unit->name; unit++) {
		if (text_equal(unit->name, micro ? "us" : name)) {
			*ret = unit;
			return NULL;
		}
	}
	return error_new("there is no unit '%s'; the units are ns, us, ms, s", name);
}

char *column_heading(const struct column *column, const struct time_unit *unit)
{
	if (!column_is_time(column->type) || column->bare)
		return xstrdup(column->name);
	return xasprintf("%s_%s", column->name, (unit ?: time_units)->name);
}
