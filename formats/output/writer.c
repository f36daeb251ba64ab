#include "formats/output/writer.h"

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
