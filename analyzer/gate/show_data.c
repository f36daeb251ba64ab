/* The formats for programs. Numbers are exact, in the unit of the metrics file. */
#include "analyzer/gate/junit.h"
#include "analyzer/gate/show.h"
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

void put_csv_value(struct output *output, int64_t value, enum dimension dimension)
{
	output_text(output, value == NO_VALUE ? "" : quantity_for_csv(value, dimension).at);
}

void put_json_value(struct output *output, int64_t value, enum dimension dimension)
{
	output_text(output, value == NO_VALUE ? "null" : quantity_exact(value, dimension).at);
}

static void put_row_number(struct output *output, const struct comparison_row *row,
			   enum number number, put_value_fn *put)
{
	int64_t base = row->medians[SIDE_BASE];
	int64_t values[NUMBERS] = { base,
				    row->medians[SIDE_NEW],
				    row->change,
				    change_share(base, row->change),
				    row->uncertainty,
				    row->chance };

	put(output, values[number],
	    number == CHANGE_PCT || number == CHANCE_PCT ? DIMENSION_SHARE
							 : row->metric->dimension);
}

static void put_csv_note(struct output *output, const char *kind, const char *text, size_t columns)
{
	output_printf(output, "%s,", kind);
	put_csv_name(output, text, false);
	for (size_t column = 2; column < columns; column++)
		output_text(output, ",");
	output_text(output, "\n");
}

void put_csv_notes(const struct showing *showing, size_t columns)
{
	put_csv_note(showing->output, "note.window", showing->window, columns);
	VECTOR_EACH(warning, showing->warnings)
		put_csv_note(showing->output, "note.warning", *warning, columns);
	VECTOR_EACH(reason, showing->reasons)
		put_csv_note(showing->output, "note.reason", *reason, columns);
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
			put_row_number(output, row, number, put_csv_value);
			output_text(output, ",");
		}
		output_printf(output, "%s,", verdict_name(row->verdict));
		put_csv_name(output, row->rule, false);
		output_text(output, "\n");
	}
	put_csv_notes(showing, NUMBERS + 5);
}

static void put_json_notes(struct output *output, const char *name, const struct notes *notes)
{
	output_printf(output, "\"%s\":[", name);
	VECTOR_EACH(note, notes) {
		output_text(output, note > notes->at ? "," : "");
		json_put_text(output, *note);
	}
	output_text(output, "],\n");
}

static void put_json_run(struct output *output, const struct sample *run)
{
	output_text(output, "{\"name\":");
	json_put_text(output, run->name);
	output_text(output, ",\"window_ns\":");
	put_json_value(output, metrics_window(run->metrics), DIMENSION_TIME);
	for (enum machine_fact fact = 0; fact < MACHINE_FACTS; fact++) {
		output_printf(output, ",\"%s\":", machine_fact_names[fact]);
		json_put_text(output, run->metrics->machine[fact]);
	}
	output_text(output, "}");
}

void put_json_head(const struct showing *showing)
{
	struct output *output = showing->output;
	const char *lead = "";

	output_printf(output, "{\"outcome\":\"%s\",\n", outcome_name(showing->outcome));
	put_json_notes(output, "reasons", showing->reasons);
	put_json_notes(output, "warnings", showing->warnings);
	output_text(output, "\"window\":");
	json_put_text(output, showing->window);
	output_text(output, ",\n\"runs\":[");
	for (size_t group = 0; group < showing->runs.count; group++) {
		VECTOR_EACH(run, &showing->runs.at[group]) {
			output_text(output, lead);
			put_json_run(output, run);
			lead = ",\n";
		}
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
		put_row_number(output, row, number, put_json_value);
	}
	output_printf(output, ",\"verdict\":\"%s\",\"rule\":", verdict_name(row->verdict));
	json_put_text(output, row->rule);
	for (enum side side = 0; side < SIDES; side++) {
		output_printf(output, ",\"%s_values\":[", side_names[side]);
		for (size_t i = 0; i < comparison->runs[side].count; i++) {
			output_text(output, i ? "," : "");
			put_json_value(output, row->values[side][i], row->metric->dimension);
		}
		output_text(output, "]");
	}
	output_text(output, "}");
}

void show_json(const struct showing *showing)
{
	const struct comparison *comparison = showing->comparison;
	struct output *output = showing->output;

	put_json_head(showing);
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

static bool is_skipped(const struct comparison_row *row)
{
	return row->verdict == VERDICT_UNTESTED || row->verdict == VERDICT_ONE_SIDED ||
	       row->verdict == VERDICT_GONE || row->verdict == VERDICT_UNFINISHED ||
	       row->is_ignored;
}

static char *describe_finding(const struct comparison_row *row)
{
	SCOPED(free) char *title = row_title(row);
	struct text text = { 0 };

	text_printf(&text, "%s: %s", verdict_name(row->verdict), title);
	if (row->medians[SIDE_NEW] != NO_VALUE)
		text_printf(&text, " is %s", row_value_text(row, row->medians[SIDE_NEW]).at);
	if (row->medians[SIDE_BASE] != NO_VALUE)
		text_printf(&text, " (base %s)", row_value_text(row, row->medians[SIDE_BASE]).at);
	if (row->change != NO_VALUE)
		text_printf(&text, ", %s", row_change_text(row).at);
	if (row->uncertainty != NO_VALUE)
		text_printf(&text, " +/- %s", row_uncertainty_text(row).at);
	if (row->rule)
		text_printf(&text, "; rule: %s", row->rule);
	return text.at;
}

void show_junit(const struct showing *showing)
{
	const struct comparison *comparison = showing->comparison;
	SCOPED(junit_cases) struct junit_cases cases = { 0 };

	VECTOR_EACH(row, &comparison->rows) {
		if (row->is_tested || row->rule ||
		    (row->is_gated && row->verdict <= VERDICT_UNTESTED))
			*VECTOR_PUSH(&cases) =
				(struct junit_case){ row->metric->name, row->subject,
						     describe_finding(row),
						     verdict_fails(row->verdict), is_skipped(row) };
	}
	junit_write(showing, &cases);
}
