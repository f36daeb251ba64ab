#include "analyzer/gate/show_data.h"

#include "analyzer/gate/metrics_file.h"
#include "formats/output/markup.h"
#include "formats/output/writer.h"

static void put_csv_note(struct output *output, const char *kind, const char *text, size_t columns)
{
	output_printf(output, "%s,", kind);
	put_csv_name(output, text, false);
	for (size_t column = 2; column < columns; column++)
		output_text(output, ",");
	output_text(output, "\n");
}

static void put_csv_row(struct output *output, const struct shown_column *columns,
			const struct shown_row *row)
{
	for (const struct shown_column *column = columns; column->heading; column++) {
		enum shown_field field = column->field;

		if (!shown_is_number(field))
			put_csv_name(output, row->texts[field], false);
		else if (row->numbers[field] != NO_VALUE)
			output_text(output, quantity_for_csv(row->numbers[field],
							     shown_dimension(row, field))
						    .at);
		output_text(output, column[1].heading ? "," : "\n");
	}
}

void put_csv(const struct showing *showing, const struct shown_column *columns, size_t count,
	     bool with_notes)
{
	struct output *output = showing->output;
	size_t width = 0;

	for (; columns[width].heading; width++)
		output_printf(output, "%s%s", columns[width].heading,
			      columns[width + 1].heading ? "," : "\n");
	for (size_t i = 0; i < count; i++) {
		struct shown_row row = showing_row(showing, i);

		put_csv_row(output, columns, &row);
	}
	if (!with_notes)
		return;
	put_csv_note(output, "note.window", showing->window, width);
	VECTOR_EACH(warning, showing->warnings)
		put_csv_note(output, "note.warning", *warning, width);
	VECTOR_EACH(reason, showing->reasons)
		put_csv_note(output, "note.reason", *reason, width);
}

static void put_json_value(struct output *output, int64_t value, enum dimension dimension)
{
	output_text(output, value == NO_VALUE ? "null" : quantity_exact(value, dimension).at);
}

void put_json_values(struct output *output, const int64_t *values, size_t count,
		     enum dimension dimension)
{
	output_text(output, "[");
	for (size_t i = 0; i < count; i++) {
		output_text(output, i ? "," : "");
		put_json_value(output, values[i], dimension);
	}
	output_text(output, "]");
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
	output_text(output, "\"why\":[");
	VECTOR_EACH(line, &showing->why) {
		output_text(output, line > showing->why.at ? ",\n" : "");
		json_put_text(output, line->text);
	}
	output_text(output, "],\n\"window\":");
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

void put_json_rows(const struct showing *showing, const struct shown_column *columns, size_t count,
		   void (*put_rest)(const struct showing *showing, size_t index))
{
	struct output *output = showing->output;

	output_text(output, "\"rows\":[");
	for (size_t i = 0; i < count; i++) {
		struct shown_row row = showing_row(showing, i);

		output_text(output, i ? ",\n{" : "\n{");
		for (const struct shown_column *column = columns; column->heading; column++) {
			enum shown_field field = column->field;

			output_printf(output, "%s\"%s\":", column > columns ? "," : "",
				      column->heading);
			if (shown_is_number(field))
				put_json_value(output, row.numbers[field],
					       shown_dimension(&row, field));
			else
				json_put_text(output, row.texts[field]);
		}
		put_rest(showing, i);
		output_text(output, "}");
	}
	output_text(output, "\n]}\n");
}

static void put_xml_line(struct output *output, const char *raw)
{
	output_text(output, "\n");
	xml_put_text(output, raw);
}

/* ELEMENT is NULL for a case that passed. WHY may be NULL. */
static void put_case(struct output *output, const char *group, const char *name,
		     const char *element, const char *message, const struct why *why)
{
	output_printf(output, "<testcase classname=\"%s\" name=\"", group);
	xml_put_text(output, name);
	output_printf(output, "\"><%s", element ?: "system-out");
	if (element) {
		output_text(output, " message=\"");
		xml_put_text(output, message);
		output_text(output, "\"");
	}
	output_text(output, ">");
	xml_put_text(output, message);
	if (why)
		why_each_line(why, put_xml_line, output);
	output_printf(output, "</%s></testcase>\n", element ?: "system-out");
}

void junit_write(const struct showing *showing, struct junit_cases *cases)
{
	const struct notes *reasons = showing->reasons;
	struct output *output = showing->output;
	const struct why *why = &showing->why; /* GitLab shows only the text of a failure. */
	size_t failures = 0, skipped = 0;

	VECTOR_EACH(one, cases) {
		failures += one->fails;
		skipped += one->is_skipped;
	}
	output_printf(
		output,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
		"<testsuite name=\"ftally\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
		cases->count + reasons->count, failures, reasons->count, skipped);
	output_text(output, "<properties><property name=\"window\" value=\"");
	xml_put_text(output, showing->window);
	output_text(output, "\"/></properties>\n");
	for (size_t i = 0; i < reasons->count; i++) {
		SCOPED(free) char *name = xasprintf("cannot decide %zu", i + 1);

		put_case(output, "gate", name, "error", reasons->at[i], NULL);
	}
	VECTOR_EACH(one, cases) {
		const char *element = one->is_skipped ? "skipped" : NULL;

		put_case(output, one->metric, *one->subject ? one->subject : one->metric,
			 one->fails ? "failure" : element, one->finding,
			 one->fails ? TAKE(why) : NULL);
		free(one->finding);
	}
	free(cases->at);
	if (showing->why.count) {
		output_text(output, "<system-out>");
		why_each_line(&showing->why, put_xml_line, output);
		output_text(output, "</system-out>\n");
	}
	output_text(output, "<system-err>");
	VECTOR_EACH(warning, showing->warnings) {
		xml_put_text(output, *warning);
		output_text(output, "\n");
	}
	output_text(output, "</system-err>\n</testsuite>\n</testsuites>\n");
}
