/* The formats for programs. Numbers are exact, in the unit of the metrics file. */
#include "analyzer/gate/show.h"
#include "formats/output/markup.h"
#include "formats/output/writer.h"

enum number {
	BASE,
	NEW,
	CHANGE,
	CHANGE_PCT,
	UNCERTAINTY,
	CHANCE_PCT,
	NUMBERS
};

static const char *const number_names[NUMBERS] = { "base",	 "new",		"change",
						   "change_pct", "uncertainty", "chance_pct" };

static void put_number(struct output *output, int64_t value, enum dimension dimension,
		       const char *none)
{
	output_text(output, value == NO_VALUE ? none : quantity_exact(value, dimension).at);
}

static void put_row_number(struct output *output, const struct comparison_row *row,
			   enum number number, const char *none)
{
	int64_t base = row->medians[SIDE_BASE];
	int64_t values[NUMBERS] = { base,
				    row->medians[SIDE_NEW],
				    row->change,
				    change_share(base, row->change),
				    row->uncertainty,
				    row->chance };

	put_number(output, values[number],
		   number == CHANGE_PCT || number == CHANCE_PCT ? DIMENSION_SHARE
								: row->metric->dimension,
		   none);
}

void show_csv(const struct showing *showing)
{
	struct output *output = showing->output;

	output_text(output, "metric,subject,unit");
	for (enum number number = 0; number < NUMBERS; number++)
		output_printf(output, ",%s", number_names[number]);
	output_text(output, ",verdict,rule\n");
	VECTOR_EACH(row, &showing->comparison->rows) {
		output_printf(output, "%s,", row->metric->name);
		put_csv_name(output, row->subject, false);
		output_printf(output, ",%s,", dimension_unit(row->metric->dimension));
		for (enum number number = 0; number < NUMBERS; number++) {
			put_row_number(output, row, number, "");
			output_text(output, ",");
		}
		output_printf(output, "%s,", verdict_name(row->verdict));
		put_csv_name(output, row->rule, false);
		output_text(output, "\n");
	}
}

static const char *const side_names[SIDES] = { "base", "new" };

static void put_json_notes(struct output *output, const char *name, const struct notes *notes)
{
	output_printf(output, "\"%s\":[", name);
	VECTOR_EACH(note, notes) {
		output_text(output, note > notes->at ? "," : "");
		json_put_text(output, *note);
	}
	output_text(output, "],\n");
}

static void put_json_row(struct output *output, const struct comparison *comparison,
			 const struct comparison_row *row)
{
	output_printf(output, "{\"metric\":\"%s\",\"subject\":", row->metric->name);
	json_put_text(output, row->subject);
	output_printf(output, ",\"unit\":\"%s\"", dimension_unit(row->metric->dimension));
	for (enum number number = 0; number < NUMBERS; number++) {
		output_printf(output, ",\"%s\":", number_names[number]);
		put_row_number(output, row, number, "null");
	}
	output_printf(output, ",\"verdict\":\"%s\",\"rule\":", verdict_name(row->verdict));
	json_put_text(output, row->rule);
	for (enum side side = 0; side < SIDES; side++) {
		output_printf(output, ",\"%s_values\":[", side_names[side]);
		for (size_t i = 0; i < comparison->runs[side].count; i++) {
			output_text(output, i ? "," : "");
			put_number(output, row->values[side][i], row->metric->dimension, "null");
		}
		output_text(output, "]");
	}
	output_text(output, "}");
}

void show_json(const struct showing *showing)
{
	const struct comparison *comparison = showing->comparison;
	struct output *output = showing->output;

	output_printf(output, "{\"outcome\":\"%s\",\n", outcome_name(comparison->outcome));
	put_json_notes(output, "reasons", &comparison->reasons);
	put_json_notes(output, "warnings", &comparison->warnings);
	for (enum side side = 0; side < SIDES; side++) {
		output_printf(output, "\"%s_runs\":[", side_names[side]);
		VECTOR_EACH(sample, &comparison->runs[side]) {
			output_text(output, sample > comparison->runs[side].at ? "," : "");
			json_put_text(output, sample->name);
		}
		output_text(output, "],\n");
	}
	output_text(output, "\"rows\":[");
	VECTOR_EACH(row, &comparison->rows) {
		output_text(output, row > comparison->rows.at ? ",\n" : "\n");
		put_json_row(output, comparison, row);
	}
	output_text(output, "\n]}\n");
}

static bool is_test_case(const struct comparison_row *row)
{
	return row->is_tested || row->rule;
}

static bool is_skipped(const struct comparison_row *row)
{
	return row->verdict == VERDICT_UNTESTED || row->verdict == VERDICT_ONE_SIDED ||
	       row->verdict == VERDICT_GONE || row->is_ignored;
}

static void put_junit_finding(struct output *output, const struct comparison_row *row)
{
	SCOPED(free) char *title = row_title(row);

	output_printf(output, "%s: ", verdict_name(row->verdict));
	xml_put_text(output, title);
	if (row->medians[SIDE_NEW] != NO_VALUE)
		output_printf(output, " is %s", row_value_text(row, row->medians[SIDE_NEW]).at);
	if (row->medians[SIDE_BASE] != NO_VALUE)
		output_printf(output, " (base %s)",
			      row_value_text(row, row->medians[SIDE_BASE]).at);
	if (row->change != NO_VALUE)
		output_printf(output, ", %s", row_change_text(row).at);
	if (row->uncertainty != NO_VALUE)
		output_printf(output, " +/- %s", row_uncertainty_text(row).at);
	output_text(output, row->rule ? "; rule: " : "");
	xml_put_text(output, row->rule);
}

static void put_junit_case(struct output *output, const struct comparison_row *row)
{
	const char *element = verdict_fails(row->verdict) ? "failure"
			      : is_skipped(row)		  ? "skipped"
							  : "system-out";

	output_printf(output, "<testcase classname=\"%s\" name=\"", row->metric->name);
	xml_put_text(output, *row->subject ? row->subject : row->metric->name);
	output_printf(output, "\"><%s", element);
	if (verdict_fails(row->verdict) || is_skipped(row)) {
		output_text(output, " message=\"");
		put_junit_finding(output, row);
		output_text(output, "\"");
	}
	output_text(output, ">");
	put_junit_finding(output, row);
	output_printf(output, "</%s></testcase>\n", element);
}

void show_junit(const struct showing *showing)
{
	const struct comparison *comparison = showing->comparison;
	size_t tests = comparison->reasons.count, failures = 0, skipped = 0;
	struct output *output = showing->output;

	VECTOR_EACH(row, &comparison->rows) {
		tests += is_test_case(row);
		skipped += is_test_case(row) && is_skipped(row);
		failures += verdict_fails(row->verdict);
	}
	output_printf(
		output,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
		"<testsuite name=\"ftally\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
		tests, failures, comparison->reasons.count, skipped);
	for (size_t i = 0; i < comparison->reasons.count; i++) {
		output_printf(
			output,
			"<testcase classname=\"gate\" name=\"cannot decide %zu\"><error message=\"",
			i + 1);
		xml_put_text(output, comparison->reasons.at[i]);
		output_text(output, "\">");
		xml_put_text(output, comparison->reasons.at[i]);
		output_text(output, "</error></testcase>\n");
	}
	VECTOR_EACH(row, &comparison->rows) {
		if (is_test_case(row))
			put_junit_case(output, row);
	}
	output_text(output, "<system-err>");
	VECTOR_EACH(warning, &comparison->warnings) {
		xml_put_text(output, *warning);
		output_text(output, "\n");
	}
	output_text(output, "</system-err>\n</testsuite>\n</testsuites>\n");
}
