/* A history in each format but the page and the workbook. */
#include "analyzer/gate/history.h"
#include "analyzer/gate/show_data.h"
#include "analyzer/gate/text_table.h"
#include "formats/output/writer.h"

#define DATA_COLUMNS "metric,subject,unit,build,before,after,change_pct,chance_pct,verdict"

static size_t rows_to_show(const struct showing *showing)
{
	return showing->unchanged ? showing->history->rows.count : showing->history->changed;
}

static void show_with(const struct showing *showing, void (*write)(const struct text_table *table))
{
	const struct history *history = showing->history;
	size_t count = rows_to_show(showing), hidden = history->rows.count - count;
	size_t untested = 0;

	VECTOR_EACH(row, &history->rows)
		untested += row->verdict == VERDICT_UNTESTED;

	const char *kind = !untested		? "unchanged"
			   : untested == hidden ? "untested"
						: "unchanged or untested";
	SCOPED(free)
	char *folded = !hidden ? NULL
			       : xasprintf("%zu %s row%s not shown (see --unchanged)", hidden, kind,
					   plural(hidden));

	write(&(struct text_table){
		showing,
		shown_columns("verdict,metric,subject,kind,build,until,before,after,change,rule")
			.at,
		count, folded });
}

void show_history_table(const struct showing *showing)
{
	show_with(showing, text_table_align);
}

void show_history_markdown(const struct showing *showing)
{
	show_with(showing, text_table_markdown);
}

void show_history_csv(const struct showing *showing)
{
	/* Without --unchanged each row is a change, which scripts count on. */
	put_csv(showing, shown_columns(DATA_COLUMNS).at, rows_to_show(showing), showing->unchanged);
}

static void put_run_values(const struct showing *showing, size_t index)
{
	const struct history *history = showing->history;
	const struct history_row *row = &history->rows.at[index];
	const int64_t *values = row->series->values;

	output_printf(showing->output, ",\"fails\":%s,\"values\":[", row->fails ? "true" : "false");
	VECTOR_EACH(build, &history->builds) {
		output_text(showing->output, build > history->builds.at ? "," : "");
		put_json_values(showing->output, values, build->count,
				row->series->metric->dimension);
		values += build->count;
	}
	output_text(showing->output, "]");
}

void show_history_json(const struct showing *showing)
{
	const struct history *history = showing->history;
	struct output *output = showing->output;

	put_json_head(showing);
	output_text(output, "\"builds\":[");
	for (size_t i = 0; i < history->builds.count; i++) {
		output_text(output, i ? "," : "");
		json_put_text(output, history->names[i]);
	}
	output_text(output, "],\"since\":");
	json_put_text(output, history->since == NO_BUILD ? NULL : history->names[history->since]);
	output_text(output, ",\n");
	put_json_rows(showing, shown_columns(DATA_COLUMNS ",kind,until,rule").at,
		      rows_to_show(showing), put_run_values);
}

void show_history_junit(const struct showing *showing)
{
	const struct history *history = showing->history;
	SCOPED(free) bool *seen = xcalloc(history->series.count + 1, sizeof(bool));
	struct junit_cases cases = { 0 };

	/* A case for each series, by its worst row, keeps its name from one build to the next. */
	VECTOR_EACH(row, &history->rows) {
		const struct history_series *series = row->series;

		if (seen[series - history->series.at] || !(series->is_judged || series->ignored_by))
			continue;
		seen[series - history->series.at] = true;

		SCOPED(free) char *sentence = history_row_sentence(history, row);

		*VECTOR_PUSH(&cases) = (struct junit_case){
			series->metric->name, series->subject,
			xasprintf("%s: %s", verdict_name(row->verdict), sentence), row->fails,
			series->ignored_by || row->verdict == VERDICT_UNTESTED
		};
	}
	junit_write(showing, &cases);
}
